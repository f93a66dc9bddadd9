#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "dedup/store.h"
#include "stage/stage.h"

namespace oncelog::filter {

// A record that cannot be read comes out empty; the counts of the others show whether anything is missing.
absl::Status ParseChangelogRecord(std::string_view value, v1::ChangelogRecord& record);

struct MemoryOptions {
  stream::Partition changelog;
  Duration window;
  dedup::StoreOptions store;  // Memory sets its identity and generation.
};

// What one filter task has seen within its window: a changelog that commits with the queue, and a local store
// that caches it.
class Memory {
 public:
  Memory(FileSystem& files, MemoryOptions options) : files_(files), options_(std::move(options)) {}

  // Brings the store up to the changelog's end, from nothing if it is missing or damaged.
  absl::Status Restore(stage::Task& task);

  // As dedup::Store::Admit. `newest_received` is the latest `receivedAt` among them.
  absl::Status Admit(std::span<const event::Fingerprint> keys, WallTime newest_received, std::vector<bool>& fresh);
  absl::StatusOr<bool> Contains(event::Fingerprint key);
  // An earlier copy of an event received before this time may have been forgotten.
  WallTime TooLateBefore() const;

  void BeforeCommit();
  absl::Status AfterCommit();

  dedup::Store::Usage usage() const { return store_->usage(); }

 private:
  v1::FilterState& state() const { return *task_->checkpoint().mutable_filter(); }
  Duration Margin() const { return options_.window / 16; }
  absl::Status Replay();
  absl::Status ReplayRecord(const stream::Message& message, std::optional<std::uint64_t>& count);
  void LogAdded(Duration uptime);
  void PlanExpiry(Duration uptime);
  absl::Status FlushIfDue();
  absl::Status Checked(absl::Status status);

  FileSystem& files_;
  MemoryOptions options_;
  stage::Task* task_ = nullptr;
  std::unique_ptr<dedup::Store> store_;
  int changelog_output_ = 0;
  SteadyTime counted_until_;

  std::vector<event::Fingerprint> added_;
  WallTime newest_added_ = WallTime::min();
  std::optional<stream::Offset> flush_through_;
  bool expiring_ = false;
};

}  // namespace oncelog::filter
