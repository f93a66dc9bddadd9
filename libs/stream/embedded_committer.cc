#include "stream/embedded_committer.h"

#include <algorithm>
#include <optional>

#include "stream/embedded_chunk.h"

namespace oncelog::stream::embedded {

namespace {

absl::StatusOr<Packed> Pack(State& state, const Batch::Append& append) {
  Packed packed;
  {
    const std::scoped_lock lock(state.mutex);
    ASSIGN_OR_RETURN(packed.target, state.Find(append.partition));
  }
  for (const Record& record : append.records) {
    if (record.key.size() + record.value.size() > kRecordBytesMax) {
      return absl::InvalidArgumentError("a record is too large for " + append.partition.stream);
    }
    if (packed.target->spec.keep == Keep::kLatestPerKey) {
      packed.keyed.push_back({.key = std::string(record.key), .value = std::string(record.value)});
    }
  }
  for (std::span left(append.records); packed.keyed.empty() && !left.empty();) {
    packed.chunks.push_back(PackChunk(left, packed.target->spec.compress));
  }
  return packed;
}

void Place(Packed& packed, Duration uptime, Extent& extent, std::vector<Change>& changes) {
  packed.first_number = extent.end;
  for (const KeyedRecord& record : packed.keyed) {
    changes.push_back(PutLatest(packed.target->partition, extent.end++, record));
  }
  for (std::string& chunk : packed.chunks) {
    StampChunk(chunk, {.uptime_us = uptime.count(), .bytes_before = extent.bytes_written});
    extent.bytes_written += chunk.size();
    changes.push_back(PutChunk(*packed.target, extent.end++, std::move(chunk)));
  }
}

}  // namespace

struct Committer::Pending {
  const std::string& writer;
  std::uint64_t epoch;
  const std::vector<Position>& unread;
  std::vector<Packed> parts;
  std::optional<absl::Status> outcome;

  // Settles the outcome if the transaction must not be written.
  bool Refused(State& state) {
    if (state.epochs[writer] != epoch) outcome = absl::AbortedError("a newer writer has taken the id " + writer);
    if (std::ranges::any_of(parts, [](const Packed& part) { return part.target->removed; })) {
      outcome = absl::NotFoundError("a stream was removed");
    }
    return outcome.has_value();
  }
};

absl::Status Committer::Commit(const std::string& writer, std::uint64_t epoch, const Batch& batch) {
  Pending pending{.writer = writer, .epoch = epoch, .unread = batch.unread};
  for (const Batch::Append& append : batch.appends) {
    ASSIGN_OR_RETURN(pending.parts.emplace_back(), Pack(state_, append));
  }
  {
    const std::scoped_lock lock(mutex_);
    waiting_.push_back(&pending);
  }
  const std::scoped_lock turn(state_.write_mutex);
  if (!pending.outcome) WriteWaiting();
  return *pending.outcome;
}

void Committer::WriteWaiting() {
  std::vector<Pending*> group;
  {
    const std::scoped_lock lock(mutex_);
    group.swap(waiting_);
  }
  std::erase_if(group, [this](Pending* pending) { return pending->Refused(state_); });

  std::vector<Change> changes;
  std::map<PartitionState*, Extent> extents;
  for (Pending* pending : group) {
    changes.push_back(PutUnread(pending->writer, pending->unread));
    for (Packed& part : pending->parts) {
      Place(part, state_.Uptime(), extents.try_emplace(part.target.get(), part.target->extent).first->second, changes);
    }
  }
  for (const auto& [target, extent] : extents) changes.push_back(PutExtent(target->partition, extent));
  const absl::Status status = state_.Write(changes);
  for (Pending* pending : group) pending->outcome = status;
  if (!status.ok()) return;

  const std::scoped_lock lock(state_.mutex);
  for (Pending* pending : group) {
    state_.unread[pending->writer] = pending->unread;
    for (Packed& part : pending->parts) {
      for (KeyedRecord& record : part.keyed) part.target->SetLatest(part.first_number++, std::move(record));
    }
  }
  for (const auto& [target, extent] : extents) {
    target->extent = extent;
    for (std::condition_variable* waiter : target->waiters) waiter->notify_one();
  }
}

}  // namespace oncelog::stream::embedded
