#pragma once

#include "base/file_system.h"
#include "config/archive.h"
#include "stage/stage.h"

namespace oncelog::archiver {

// The stage that writes task `index`'s share of the queue to Parquet. `files` and `settings` must outlive it.
std::unique_ptr<stage::Stage> MakeArchiver(FileSystem& files, const config::Archive& settings, int index, int tasks);

}  // namespace oncelog::archiver
