#include "dedup/run_set.h"

#include <algorithm>
#include <ranges>

#include "dedup/filter_budget.h"

namespace oncelog::dedup {

Stamp Latest(Stamp a, Stamp b) {
  return {.newest_received = std::max(a.newest_received, b.newest_received), .uptime = std::max(a.uptime, b.uptime)};
}

RunSet::RunSet(FileSystem& files, const StoreOptions& options, std::uint64_t budget_bytes)
    : files_(files),
      path_(options.folder),
      folder_(files, options.folder),
      identity_(options.identity),
      budget_bytes_(budget_bytes) {}

absl::Status RunSet::Load() {
  ASSIGN_OR_RETURN(const auto manifest, ReadManifest(files_, path_));
  std::vector<std::uint64_t> ids;
  if (manifest && manifest->identity == identity_) {
    flushed_through_ = manifest->flushed_through;
    for (const RunEntry& entry : manifest->runs) {
      ASSIGN_OR_RETURN(runs_.emplace_back(), OpenRun(entry));
      last_id_ = std::max(last_id_, ids.emplace_back(entry.files.id));
    }
  } else if (manifest) {
    RETURN_IF_ERROR(RemoveManifest(files_, path_));
  }
  RETURN_IF_ERROR(folder_.RemoveAllBut(ids));
  return FitFilters();
}

absl::Status RunSet::MarkSeen(std::span<const Key> keys, std::vector<bool>& fresh) {
  // Most repeats are recent, and a key that is found needs no page of an older run.
  for (const Run& run : std::views::reverse(runs_)) {
    run.filter.Probe(keys, suspects_);
    for (const std::size_t suspect : suspects_) {
      if (!fresh[suspect]) continue;
      ++disk_lookups_;
      ASSIGN_OR_RETURN(const bool seen, run.keys->Contains(keys[suspect]));
      fresh[suspect] = !seen;
    }
  }
  return absl::OkStatus();
}

absl::Status RunSet::Append(const std::optional<RunEntry>& run, std::int64_t changelog_end) {
  if (!run && flushed_through_ == changelog_end) return absl::OkStatus();
  flushed_through_ = changelog_end;
  return Splice({.begin = runs_.size(), .end = runs_.size()}, run);
}

absl::Status RunSet::Replace(RunRange range, const RunFiles& merged) {
  RunEntry entry = runs_[range.end - 1].entry;
  entry.files = merged;
  for (const Run& run : runs().subspan(range.begin, range.size())) entry.stamp = Latest(entry.stamp, run.entry.stamp);
  return Splice(range, entry);
}

absl::Status RunSet::DropOldest(std::size_t count) { return Splice({.begin = 0, .end = count}, std::nullopt); }

void RunSet::ClampStamps(WallTime now) {
  for (Run& run : runs_) {
    if (run.entry.stamp.newest_received <= now) continue;
    run.entry.stamp.newest_received = now;
    stamps_changed_ = true;
  }
}

absl::Status RunSet::SaveStamps() { return stamps_changed_ ? Save() : absl::OkStatus(); }

Store::Usage RunSet::usage() const {
  Store::Usage usage{.disk_lookups = disk_lookups_};
  for (const Run& run : runs_) {
    const std::uint64_t count = run.entry.files.count;
    usage.fingerprints += count;
    usage.memory_bytes += KeyFile::FenceBytes(count) + run.filter.blocks() * sizeof(BloomBlock);
    usage.disk_bytes += KeyFile::FileBytes(count) + BloomFilter::FileBytes(count);
  }
  return usage;
}

// The old filters go before the new one is loaded, so a merge never needs the memory of both.
absl::Status RunSet::Splice(RunRange removed, const std::optional<RunEntry>& added) {
  std::vector<std::uint64_t> removed_ids;
  for (const Run& run : runs().subspan(removed.begin, removed.size())) removed_ids.push_back(run.entry.files.id);
  const auto first = runs_.begin() + static_cast<std::ptrdiff_t>(removed.begin);
  const auto gap = runs_.erase(first, first + std::ssize(removed_ids));
  if (added) {
    ASSIGN_OR_RETURN(Run run, OpenRun(*added));
    runs_.insert(gap, std::move(run));
  }
  RETURN_IF_ERROR(Save());
  for (const std::uint64_t id : removed_ids) RETURN_IF_ERROR(folder_.Remove(id));
  return FitFilters();
}

absl::StatusOr<RunSet::Run> RunSet::OpenRun(const RunEntry& entry) const {
  ASSIGN_OR_RETURN(KeyFile keys, folder_.OpenKeys(entry.files));
  return Run{.entry = entry, .keys = std::make_shared<const KeyFile>(std::move(keys))};
}

absl::Status RunSet::Save() {
  Manifest manifest{.identity = identity_, .flushed_through = *flushed_through_};
  for (const Run& run : runs_) manifest.runs.push_back(run.entry);
  stamps_changed_ = false;
  return WriteManifest(files_, path_, manifest);
}

absl::Status RunSet::FitFilters() {
  std::vector<std::uint64_t> counts;
  std::uint64_t fence_bytes = 0;
  for (const Run& run : runs_) fence_bytes += KeyFile::FenceBytes(counts.emplace_back(run.entry.files.count));
  fence_bytes += std::min(fence_bytes, KeyFile::FenceBytes(kRunKeysMax));  // Those of a merge's output.
  const auto blocks = ShareFilterBudget(counts, budget_bytes_ - std::min(budget_bytes_, fence_bytes));

  // Free first, then load, so that the budget also holds in between.
  for (auto [run, wanted] : std::views::zip(runs_, blocks)) {
    if (run.filter.blocks() != wanted) run.filter = {};
  }
  for (auto [run, wanted] : std::views::zip(runs_, blocks)) {
    if (run.filter.blocks() == wanted) continue;
    ASSIGN_OR_RETURN(run.filter, folder_.LoadFilter(run.entry.files, wanted));
  }
  return absl::OkStatus();
}

}  // namespace oncelog::dedup
