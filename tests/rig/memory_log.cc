#include "rig/memory_log.h"

namespace oncelog::testing {

using stream::Offset;

namespace {

absl::Status Injected() { return absl::UnavailableError("injected fault"); }

}  // namespace

class MemoryLog::Writer final : public stream::Writer {
 public:
  Writer(MemoryLog& log, const std::string& id) : log_(log), id_(id), epoch_(++log.epochs_[id]) {}

  absl::Status Commit(const stream::Batch& batch) override {
    const Fault fault = log_.next_fault();
    if (log_.epochs_[id_] != epoch_) return absl::AbortedError("fenced");
    if (fault != Fault::kFails) RETURN_IF_ERROR(log_.Apply(batch));
    return fault == Fault::kNone ? absl::OkStatus() : Injected();
  }

 private:
  MemoryLog& log_;
  std::string id_;
  int epoch_;
};

class MemoryLog::Reader final : public stream::Reader {
 public:
  explicit Reader(MemoryLog& log) : log_(log) {}

  absl::StatusOr<int> Add(const stream::Position& from) override {
    ASSIGN_OR_RETURN(const Records* records, log_.Find(from.partition));
    inputs_.push_back(
        {.partition = from.partition, .next = from.next == Offset::kOldest ? records->bounds.oldest : from.next});
    return static_cast<int>(inputs_.size()) - 1;
  }

  absl::StatusOr<std::span<const stream::Message>> Poll(Duration /*wait*/) override {
    if (log_.next_fault() != Fault::kNone) return Injected();
    held_.clear();
    messages_.clear();
    for (int input = 0; input < std::ssize(inputs_); ++input) {
      absl::Status status = Read(input);
      if (!status.ok() && messages_.empty()) return status;
    }
    return messages_;
  }

  Offset Next(int input) const override { return inputs_[input].next; }

 private:
  // Mostly a few at a time, so that a transaction shows in pieces.
  absl::Status Read(int input) {
    ASSIGN_OR_RETURN(const Records* records, log_.Find(inputs_[input].partition));
    Offset& next = inputs_[input].next;
    if (next < records->bounds.oldest || next > records->bounds.end) return absl::OutOfRangeError("records are gone");
    auto record = records->by_offset.lower_bound(next);
    const int limit = polls_++ % 4 == 0 ? 100 : 3;
    for (int count = 0; record != records->by_offset.end() && count < limit; ++record, ++count) {
      const auto& [key, value] = *held_.emplace_back(record->second);
      messages_.push_back({.input = input, .offset = record->first, .record = {.key = key, .value = value}});
    }
    next = record == records->by_offset.end() ? records->bounds.end : record->first;
    return absl::OkStatus();
  }

  MemoryLog& log_;
  std::vector<stream::Position> inputs_;
  int polls_ = 0;
  std::vector<Stored> held_;
  std::vector<stream::Message> messages_;
};

absl::StatusOr<MemoryLog::Records*> MemoryLog::Find(const stream::Partition& partition) {
  const auto found = partitions_.find(partition);
  if (found == partitions_.end()) return absl::NotFoundError(partition.stream);
  return &found->second;
}

absl::Status MemoryLog::Apply(const stream::Batch& batch) {
  for (const auto& append : batch.appends) {
    RETURN_IF_ERROR(Find(append.partition).status());
    for (const stream::Record& record : append.records) {
      if (record.value.size() > stream::kRecordBytesMax) return absl::InvalidArgumentError("too large");
    }
  }
  for (const auto& append : batch.appends) {
    Records& records = partitions_.at(append.partition);
    for (const stream::Record& record : append.records) {
      if (records.keep == stream::Keep::kLatestPerKey) {
        std::erase_if(records.by_offset, [&](const auto& old) { return old.second->first == record.key; });
      }
      records.by_offset[records.bounds.end] = std::make_shared<Stored::element_type>(record.key, record.value);
      records.bounds.end = Offset{std::to_underlying(records.bounds.end) + 2};  // As Kafka does, it leaves holes.
    }
  }
  return absl::OkStatus();
}

void MemoryLog::Erase(const stream::Partition& partition, Offset offset) {
  partitions_.at(partition).by_offset.erase(offset);
}

absl::Status MemoryLog::Ensure(std::span<const stream::Spec> specs) {
  for (const stream::Spec& spec : specs) {
    const int found = CountPartitions(spec.name).value_or(0);
    if (found > spec.partitions || (found != 0 && found < spec.partitions && !spec.may_grow) ||
        (found != 0 && partitions_.at({.stream = spec.name}).keep != spec.keep)) {
      return absl::FailedPreconditionError(spec.name + " has another shape");
    }
    for (int index = found; index < spec.partitions; ++index) partitions_[{spec.name, index}] = {.keep = spec.keep};
  }
  return absl::OkStatus();
}

absl::Status MemoryLog::Remove(const std::string& stream) {
  const auto removed = std::erase_if(partitions_, [&](const auto& item) { return item.first.stream == stream; });
  return removed > 0 ? absl::OkStatus() : absl::NotFoundError(stream);
}

absl::StatusOr<int> MemoryLog::CountPartitions(const std::string& stream) {
  int count = 0;
  while (partitions_.contains({stream, count})) ++count;
  if (count == 0) return absl::NotFoundError(stream);
  return count;
}

absl::StatusOr<stream::Bounds> MemoryLog::GetBounds(const stream::Partition& partition) {
  if (next_fault() != Fault::kNone) return Injected();
  ASSIGN_OR_RETURN(const Records* records, Find(partition));
  return records->bounds;
}

absl::Status MemoryLog::Trim(const stream::Partition& partition, Offset before) {
  ASSIGN_OR_RETURN(Records* const records, Find(partition));
  records->by_offset.erase(records->by_offset.begin(), records->by_offset.lower_bound(before));
  records->bounds.oldest = std::max(records->bounds.oldest, before);
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<stream::Writer>> MemoryLog::OpenWriter(const std::string& id) {
  return std::make_unique<Writer>(*this, id);
}

absl::StatusOr<std::unique_ptr<stream::Reader>> MemoryLog::OpenReader(stream::Patience /*patience*/) {
  return std::make_unique<Reader>(*this);
}

absl::StatusOr<std::unique_ptr<stream::Membership>> MemoryLog::Join(const std::string& /*group*/,
                                                                    const std::string& /*stream*/,
                                                                    OnAssignment /*on_assignment*/) {
  return absl::UnimplementedError("a rig deals out its tasks by hand");
}

}  // namespace oncelog::testing
