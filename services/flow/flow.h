#pragma once

#include "config/config.h"
#include "stage/stage.h"

namespace oncelog::flow {

// The stage that takes a flow's events from one partition of the streams it needs, and stages them by fingerprint.
std::unique_ptr<stage::Stage> MakeFlow(const config::Fanout& fanout, config::Flow flow, int partition);

}  // namespace oncelog::flow
