// Copies an archive into a tree of few, large files.
#pragma once

#include <cstdint>
#include <string>

#include "config/archive.h"

namespace oncelog::archive {

struct MergeOptions {
  std::string into;
  // Each partition that may hold a time of this range is merged whole.
  WallTime from = WallTime::min();
  WallTime to = WallTime::max();
  std::uint64_t file_bytes = 128 * kMiB;  // A file ends with the source that takes it past this size.
};

struct MergeSummary {
  std::uint64_t files_read = 0;
  std::uint64_t files_written = 0;
  std::uint64_t events = 0;
};

// Adds what the tree lacks. It changes no file of either tree but the marker of `into`, and may be cut short anywhere.
absl::StatusOr<MergeSummary> Merge(const config::Archive& settings, const MergeOptions& options);

}  // namespace oncelog::archive
