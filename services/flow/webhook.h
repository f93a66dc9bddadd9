#pragma once

#include <memory>

#include "config/config.h"
#include "stage/stage.h"

namespace oncelog::flow {

// Posts one share of the flow's queue, at least once: a position is committed after its request was answered.
std::unique_ptr<stage::Stage> MakeWebhook(config::Flow flow, int index, int of);

}  // namespace oncelog::flow
