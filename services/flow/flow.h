#pragma once

#include <memory>

#include "catalog/checker.h"
#include "config/config.h"
#include "flow/frame_cache.h"
#include "stage/stage.h"
#include "steps/chain.h"

namespace oncelog::flow {

// Each may be null.
struct Tools {
  std::unique_ptr<catalog::Checker> checker;
  std::unique_ptr<steps::Chain> chain;  // The steps before the join.
  FrameCache* frames = nullptr;
};

// Selects one partition's events for `flow`, and takes them as far as its join or its filter. `fanout` must outlive it.
std::unique_ptr<stage::Stage> MakeFlow(const config::Fanout& fanout, config::Flow flow, int partition,
                                       Tools tools = {});

}  // namespace oncelog::flow
