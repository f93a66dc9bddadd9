#include "dedup/store.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "dedup/merger.h"
#include "dedup/run_set.h"

namespace oncelog::dedup {
namespace {

// A recent key in the hash set, at its emptiest, and in the buffers that sort it.
constexpr std::uint64_t kBytesPerRecentKey = 88;
constexpr std::size_t kRecentPrefetchAhead = 8;

struct KeyHash {
  std::size_t operator()(Key key) const { return absl::HashOf(key.high, key.low); }
};

// Recent keys get a quarter of the budget at most, but a tiny budget must not mean a file for every key.
std::uint64_t FlushKeys(const StoreOptions& options) {
  const std::uint64_t affordable = std::max<std::uint64_t>(options.memory_budget_bytes / 4 / kBytesPerRecentKey, 1024);
  return std::clamp<std::uint64_t>(options.recent_max, 1, affordable);
}

// What the recent keys and two merges, a long one and a short one, leave of the budget.
std::uint64_t RunBudget(const StoreOptions& options) {
  const std::uint64_t reserved = FlushKeys(options) * kBytesPerRecentKey + 2 * kMergeBufferBytes;
  return options.memory_budget_bytes - std::min(options.memory_budget_bytes, reserved);
}

absl::StatusOr<std::unique_ptr<File>> MakeAndLock(FileSystem& files, const Path& folder) {
  RETURN_IF_ERROR(files.MakeFolder(folder));
  return files.LockFolder(folder);
}

class TieredStore final : public Store {
 public:
  TieredStore(FileSystem& files, const StoreOptions& options, std::unique_ptr<File> lock)
      : lock_(std::move(lock)),
        generation_(options.generation),
        flush_keys_(FlushKeys(options)),
        runs_(files, options, RunBudget(options)),
        merger_(runs_, options, flush_keys_) {}

  absl::Status Load() { return runs_.Load(); }

  std::optional<std::int64_t> flushed_through() const override { return runs_.flushed_through(); }

  absl::Status Admit(std::span<const Key> fingerprints, std::vector<bool>& fresh) override {
    fresh.assign(fingerprints.size(), true);
    RETURN_IF_ERROR(runs_.MarkSeen(fingerprints, fresh));
    const std::size_t size_before = recent_.size();
    for (std::size_t i = 0; i < fingerprints.size(); ++i) {
      if (fresh[i] && !AddRecent(fingerprints, i)) fresh[i] = false;
    }
    undated_ |= recent_.size() > size_before;
    return absl::OkStatus();
  }

  absl::StatusOr<bool> Contains(Key fingerprint) override {
    if (recent_.contains(fingerprint)) return true;
    std::vector<bool> fresh{true};
    RETURN_IF_ERROR(runs_.MarkSeen({&fingerprint, 1}, fresh));
    return !fresh.front();
  }

  void Remember(std::span<const Key> fingerprints) override {
    for (std::size_t i = 0; i < fingerprints.size(); ++i) AddRecent(fingerprints, i);
    undated_ |= !fingerprints.empty();
  }

  void Date(Stamp stamp) override {
    if (std::exchange(undated_, false)) recent_stamp_ = Latest(recent_stamp_.value_or(stamp), stamp);
  }

  bool WantsFlush(Duration uptime) const override {
    return recent_.size() >= flush_keys_ ||
           (recent_stamp_ && GenerationOf(uptime) > GenerationOf(recent_stamp_->uptime));
  }

  absl::Status Flush(std::int64_t changelog_end) override {
    if (undated_) return absl::FailedPreconditionError("cannot flush fingerprints that are not dated");
    std::optional<RunEntry> run;
    if (!recent_.empty()) {
      ASSIGN_OR_RETURN(const RunFiles files, WriteRecent());
      run = {.files = files, .stamp = *recent_stamp_, .changelog_end = changelog_end};
      ForgetRecent();
      quiet_since_.reset();
    }
    RETURN_IF_ERROR(runs_.Append(run, changelog_end));
    return merger_.Advance(NewestGeneration());
  }

  absl::Status Maintain(Duration uptime) override {
    RETURN_IF_ERROR(runs_.SaveStamps());
    // A rebuild fills generations that `uptime` has long left, so the newest closes only once flushes have stopped.
    if (!quiet_since_) quiet_since_ = uptime;
    const bool quiet = GenerationOf(uptime) > GenerationOf(*quiet_since_);
    return merger_.Advance(quiet ? GenerationOf(uptime) : NewestGeneration());
  }

  std::optional<Oldest> oldest() const override {
    if (runs_.runs().empty()) return std::nullopt;
    const RunEntry& entry = runs_.runs().front().entry;
    return Oldest{.stamp = entry.stamp, .changelog_end = entry.changelog_end};
  }

  absl::Status Expire(std::int64_t changelog_end) override {
    const std::span runs = runs_.runs();
    std::size_t count = 0;
    while (count < runs.size() && runs[count].entry.changelog_end <= changelog_end) ++count;
    if (count == 0) return absl::OkStatus();
    RETURN_IF_ERROR(merger_.Release(count));
    return runs_.DropOldest(count);
  }

  void ClampStamps(WallTime now) override {
    if (recent_stamp_) recent_stamp_->newest_received = std::min(recent_stamp_->newest_received, now);
    runs_.ClampStamps(now);
  }

  Usage usage() const override {
    Usage usage = runs_.usage();
    usage.fingerprints += recent_.size();
    usage.memory_bytes += recent_.capacity() * (sizeof(Key) + 1);  // A control byte a slot.
    return usage;
  }

 private:
  using KeySet = absl::flat_hash_set<Key, KeyHash>;

  std::int64_t GenerationOf(Duration uptime) const { return uptime / generation_; }

  std::int64_t NewestGeneration() const {
    return runs_.runs().empty() ? 0 : GenerationOf(runs_.runs().back().entry.stamp.uptime);
  }

  bool AddRecent(std::span<const Key> keys, std::size_t index) {
    if (index + kRecentPrefetchAhead < keys.size()) recent_.prefetch(keys[index + kRecentPrefetchAhead]);
    return recent_.insert(keys[index]).second;
  }

  absl::StatusOr<RunFiles> WriteRecent() {
    std::vector<Key> keys;
    keys.reserve(recent_.size());
    for (const Key key : recent_) keys.push_back(key);
    return runs_.folder().Write(runs_.NewRunId(), KeySorter().Sort(keys));
  }

  // A busy store keeps its table; a quiet one, or one that had an outsize batch, gives it back.
  void ForgetRecent() {
    if (recent_.size() >= flush_keys_ && recent_.size() <= 2 * flush_keys_) {
      recent_.erase(recent_.begin(), recent_.end());
    } else {
      recent_ = KeySet();
    }
    recent_stamp_.reset();
  }

  std::unique_ptr<File> lock_;
  Duration generation_;
  std::uint64_t flush_keys_;
  KeySet recent_;
  std::optional<Stamp> recent_stamp_;
  bool undated_ = false;
  std::optional<Duration> quiet_since_;  // The uptime at the first Maintain after the last flush.
  RunSet runs_;
  Merger merger_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Store>> Store::Open(FileSystem& files, const StoreOptions& options) {
  if (options.generation <= 0s) return absl::InvalidArgumentError("a dedup generation must be longer than zero");
  ASSIGN_OR_RETURN(auto lock, MakeAndLock(files, options.folder));
  auto store = std::make_unique<TieredStore>(files, options, std::move(lock));
  RETURN_IF_ERROR(store->Load());
  return store;
}

absl::Status Store::Wipe(FileSystem& files, const Path& folder) {
  ASSIGN_OR_RETURN(const auto lock, MakeAndLock(files, folder));
  RETURN_IF_ERROR(RemoveManifest(files, folder));
  return RunFolder(files, folder).RemoveAllBut({});
}

}  // namespace oncelog::dedup
