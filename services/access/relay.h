#pragma once

#include <functional>

#include "config/config.h"
#include "stage/stage.h"
#include "wal/disk_log.h"

namespace oncelog::access {

// The stage that ships `log` to the ingest stream. `watermark` is DiskIntake's. All must outlive it.
std::unique_ptr<stage::Stage> MakeRelay(const config::Config& config, wal::DiskLog& log,
                                        std::function<WallTime()> watermark);

}  // namespace oncelog::access
