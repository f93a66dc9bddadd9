// The one file that says which runs make up the store. Replacing it commits a flush, a merge or an expiry.
#pragma once

#include <optional>
#include <vector>

#include "dedup/run.h"
#include "dedup/store.h"

namespace oncelog::dedup {

struct RunEntry {
  RunFiles files;
  Stamp stamp;
  std::int64_t changelog_end = 0;
};

struct Manifest {
  std::uint64_t identity = 0;
  std::int64_t flushed_through = 0;
  std::vector<RunEntry> runs;  // Oldest first.
};

// Empty if the folder has none. What it returns is durable, whatever became of the process that wrote it.
absl::StatusOr<std::optional<Manifest>> ReadManifest(FileSystem& files, const Path& folder);
// Durable, as are the names of the runs that it lists.
absl::Status WriteManifest(FileSystem& files, const Path& folder, const Manifest& manifest);
// Durable. Fine if there is none.
absl::Status RemoveManifest(FileSystem& files, const Path& folder);

}  // namespace oncelog::dedup
