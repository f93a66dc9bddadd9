#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "dedup/manifest.h"
#include "dedup/merge_policy.h"
#include "dedup/run.h"
#include "dedup/store.h"

namespace oncelog::dedup {

// The runs that the manifest lists, open for look-ups. Each change is durable when it returns. For one thread.
class RunSet {
 public:
  struct Run {
    RunEntry entry;
    std::shared_ptr<const KeyFile> keys;  // Shared with a merge.
    BloomFilter filter;
  };

  // Fences and filters are kept within `budget_bytes`.
  RunSet(FileSystem& files, const StoreOptions& options, std::uint64_t budget_bytes);

  // Opens what the manifest lists, unless it has another identity, and removes all other runs.
  absl::Status Load();
  std::uint64_t NewRunId() { return ++last_id_; }

  // Clears `fresh[i]` for each key that is in a run.
  absl::Status MarkSeen(std::span<const Key> keys, std::vector<bool>& fresh);

  // Records that the changelog is on disk up to `changelog_end`; `run` has what that adds, if anything.
  absl::Status Append(const std::optional<RunEntry>& run, std::int64_t changelog_end);
  absl::Status Replace(RunRange range, const RunFiles& merged);
  absl::Status DropOldest(std::size_t count);
  // In memory only, until the next change or SaveStamps.
  void ClampStamps(WallTime now);
  absl::Status SaveStamps();

  const RunFolder& folder() const { return folder_; }
  std::span<const Run> runs() const { return runs_; }
  std::optional<std::int64_t> flushed_through() const { return flushed_through_; }
  Store::Usage usage() const;

 private:
  absl::Status Splice(RunRange removed, const std::optional<RunEntry>& added);
  absl::StatusOr<Run> OpenRun(const RunEntry& entry) const;
  absl::Status Save();
  absl::Status FitFilters();

  FileSystem& files_;
  Path path_;
  RunFolder folder_;
  std::uint64_t identity_;
  std::uint64_t budget_bytes_;
  std::vector<Run> runs_;  // Oldest first.
  std::optional<std::int64_t> flushed_through_;
  std::uint64_t last_id_ = 0;
  std::uint64_t disk_lookups_ = 0;
  bool stamps_changed_ = false;
  std::vector<std::size_t> suspects_;
};

// The later time on each clock.
Stamp Latest(Stamp a, Stamp b);

}  // namespace oncelog::dedup
