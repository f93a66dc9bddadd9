#pragma once

#include "access/disk_intake.h"
#include "stage/stage.h"

namespace oncelog::access {

// The stage that ships the disk log of `intake` to the ingest stream. Both arguments must outlive it.
std::unique_ptr<stage::Stage> MakeRelay(const config::Config& config, DiskIntake& intake);

}  // namespace oncelog::access
