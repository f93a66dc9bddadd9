#pragma once

#include <memory>

#include "base/file_system.h"
#include "config/aggregates.h"
#include "config/config.h"

namespace oncelog::aggregate {

// Where this process keeps local copies, one subfolder for each aggregate. Processes may share a `data_dir`, so each
// locks the first numbered folder under `root` that is free.
class CacheFolder {
 public:
  CacheFolder(FileSystem& files, Path root) : files_(files), root_(std::move(root)) {}

  absl::StatusOr<Path> PathOf(const config::Aggregate& aggregate);
  // Frees the subfolders of definitions that `config` lacks. One that comes back is rebuilt.
  void Sweep(const config::Config& config);

 private:
  absl::Status Claim();

  FileSystem& files_;
  const Path root_;
  Path folder_;
  std::unique_ptr<File> lock_;
};

}  // namespace oncelog::aggregate
