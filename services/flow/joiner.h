#pragma once

#include <memory>

#include "stage/stage.h"
#include "steps/chain.h"

namespace oncelog::flow {

// Keeps one partition of a join's table in `folder`, holds each event until the watermark says that all its rows have
// come, and runs `chain`, the steps from the join on. `fanout` must outlive it.
std::unique_ptr<stage::Stage> MakeJoiner(const config::Fanout& fanout, config::Flow flow, int partition,
                                         std::string folder, std::unique_ptr<steps::Chain> chain);

}  // namespace oncelog::flow
