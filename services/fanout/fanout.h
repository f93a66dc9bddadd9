#pragma once

#include "config/config.h"
#include "stage/stage.h"

namespace oncelog::fanout {

// The stage that splits one partition of ingest by event name. Partition 0 also promotes names.
std::unique_ptr<stage::Stage> MakeFanout(const config::Fanout& config, int partition);

}  // namespace oncelog::fanout
