#pragma once

#include "config/config.h"
#include "dedup/store.h"
#include "stage/stage.h"

namespace oncelog::filter {

// The stage that drops repeats from one range of a flow's fingerprints, and writes its queue and dead letters.
std::unique_ptr<stage::Stage> MakeFilter(FileSystem& files, config::Flow flow, int partition,
                                         dedup::StoreOptions store);

}  // namespace oncelog::filter
