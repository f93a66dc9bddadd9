#include "filter/filter.h"

#include <algorithm>
#include <array>

#include "absl/strings/str_cat.h"
#include "event/record.h"
#include "filter/heritage.h"
#include "filter/memory.h"
#include "metrics/metrics.h"
#include "stream/kafka.h"
#include "topology/topology.h"

namespace oncelog::filter {
namespace {

using Line = v1::LedgerLine;

constexpr std::uint64_t kLatencySampleEvery = 128;

// Dead letters are remembered apart from events, so that one does not stand in for the other.
event::Fingerprint KeyOf(const event::Entry& entry) {
  if (!entry.dead()) return entry.fingerprint;
  const std::uint64_t stage = std::to_underlying(entry.rejected_by) + (std::uint64_t{entry.attempt} << 8U);
  return {.high = entry.fingerprint.high, .low = StableHash(BytesOf(entry.fingerprint), stage)};
}

// Remembered for an event that failed in the flow and that the queue had not had. As long as this is remembered, so is
// any copy that was delivered since, and a replay is safe however old it is.
event::Fingerprint VoucherFor(event::Fingerprint fingerprint) {
  return {.high = fingerprint.high, .low = StableHash(BytesOf(fingerprint))};
}

struct FilterMeters {
  FilterMeters(const std::string& flow, int partition)
      : labels{{"flow", flow}, {"task", topology::FilterTask(flow, partition)}},
        fingerprints(metrics::GetGauge("dedup_fingerprints", "Fingerprints remembered", labels)),
        memory_bytes(metrics::GetGauge("dedup_memory_bytes", "Memory of the dedup store", labels)),
        disk_bytes(metrics::GetGauge("dedup_disk_bytes", "Disk of the dedup store", labels)),
        latency(metrics::GetSeconds("delivery_latency_seconds", "From receivedAt to the queue, sampled",
                                    {{"flow", flow}})) {}
  FilterMeters(const FilterMeters&) = delete;
  FilterMeters& operator=(const FilterMeters&) = delete;
  ~FilterMeters() { Set({}); }

  void Set(const dedup::Store::Usage& usage) const {
    fingerprints.Set(static_cast<double>(usage.fingerprints));
    memory_bytes.Set(static_cast<double>(usage.memory_bytes));
    disk_bytes.Set(static_cast<double>(usage.disk_bytes));
  }

  metrics::Labels labels;
  metrics::Gauge& fingerprints;
  metrics::Gauge& memory_bytes;
  metrics::Gauge& disk_bytes;
  metrics::Histogram& latency;
};

class Filter final : public stage::Stage {
 public:
  Filter(FileSystem& files, config::Flow flow, int partition, dedup::StoreOptions store)
      : flow_(std::move(flow)),
        partition_(partition),
        memory_(files, {.changelog = {.stream = topology::Changelog(flow_.name), .index = partition},
                        .window = flow_.dedup_window,
                        .store = std::move(store)}),
        meters_(flow_.name, partition) {}

  absl::Status Start(stage::Task& task) override {
    task_ = &task;
    for (int index = 0; index < flow_.partitions; ++index) {
      queue_outputs_.push_back(task.AddRecordOutput({.stream = topology::Queue(flow_.name), .index = index}));
    }
    dead_output_ = task.AddRecordOutput({.stream = topology::kDead});
    marks_output_ = task.AddRecordOutput({.stream = topology::kMarks});
    if (partition_ >= flow_.partitions) return topology::HasMorePartitions(flow_);
    if (task.checkpoint().mutable_filter()->inherited() || partition_ == 0) return BeginSifting();
    heritage_.emplace(task, flow_.name, partition_);
    return absl::OkStatus();
  }

  absl::StatusOr<bool> Gather(Duration& wait) override {
    return heritage_ ? heritage_->Copy(std::exchange(wait, 0us)) : false;
  }

  absl::Status OnBlock(const v1::Input& /*input*/, v1::Block& block) override {
    if (std::cmp_greater(block.partitions(), flow_.partitions)) return topology::HasMorePartitions(flow_);
    for (const v1::Frame& frame : block.frames()) RETURN_IF_ERROR(Sift(frame));
    return absl::OkStatus();
  }

  absl::Status BeforeCommit() override {
    if (!heritage_) memory_.BeforeCommit();
    MarkQueue();
    return absl::OkStatus();
  }

  absl::Status AfterCommit() override {
    if (heritage_) return task_->checkpoint().filter().inherited() ? BeginSifting() : absl::OkStatus();
    const WallTime now = task_->clock().Now();
    for (const WallTime received : sampled_) meters_.latency.Observe(ToSeconds(now - received));
    sampled_.clear();
    delivered_ = 0;
    RETURN_IF_ERROR(memory_.AfterCommit());
    meters_.Set(memory_.usage());
    return absl::OkStatus();
  }

 private:
  using Outcomes = std::array<event::Tally, Line::Term_ARRAYSIZE>;

  void MarkQueue() {
    const v1::Checkpoint& checkpoint = task_->checkpoint();
    if (!checkpoint.has_watermark() || std::exchange(marked_, checkpoint.watermark()) == checkpoint.watermark()) return;
    v1::Mark mark;
    mark.set_watermark(checkpoint.watermark());
    task_->Append(marks_output_,
                  {.key = topology::FilterTask(flow_.name, partition_), .value = block::Serialize(mark)});
  }

  absl::Status BeginSifting() {
    heritage_.reset();
    RETURN_IF_ERROR(task_->Follow({.stream = topology::Staged(flow_.name), .index = partition_}, {}));
    return memory_.Restore(*task_);
  }

  absl::Status Sift(const v1::Frame& frame) {
    ASSIGN_OR_RETURN(const auto items, unpacker_.Unpack(frame));
    const WallTime too_late_before = memory_.TooLateBefore();
    WallTime newest = WallTime::min();
    entries_.clear();
    keys_.clear();
    for (const block::Unpacked& item : items) {
      event::Entry& entry = entries_.emplace_back(item.entry);
      const bool is_late = entry.received_at < too_late_before;
      if (is_late || entry.dead()) [[unlikely]]
        RETURN_IF_ERROR(Examine(entry, is_late));
      keys_.push_back(KeyOf(entry));
      newest = std::max(newest, entry.received_at);
    }
    keys_.insert(keys_.end(), vouchers_.begin(), vouchers_.end());
    vouchers_.clear();
    RETURN_IF_ERROR(memory_.Admit(keys_, newest, fresh_));

    outcomes_.assign(unpacker_.groups().size(), {});
    for (std::size_t i = 0; i < items.size(); ++i) {
      const stage::Term outcome = fresh_[i] ? Emit(entries_[i]) : Line::TERM_DUPLICATE;
      outcomes_[items[i].group][outcome] += event::Tally::Of(entries_[i].fingerprint);
    }
    for (int number = 0; const block::Group& group : unpacker_.groups()) {
      for (const stage::Term term : {Line::TERM_DELIVERED, Line::TERM_DUPLICATE, Line::TERM_DEAD_LETTER}) {
        task_->Book(term, group.source, group.minute, outcomes_[number][term]);
      }
      ++number;
    }
    return absl::OkStatus();
  }

  absl::Status Examine(event::Entry& entry, bool is_late) {
    if (entry.rejected_by == event::RejectedBy::kAccess) return absl::OkStatus();
    ASSIGN_OR_RETURN(const bool seen, memory_.Contains(entry.fingerprint));
    if (seen) return absl::OkStatus();
    if (!entry.dead()) {
      ASSIGN_OR_RETURN(const bool vouched, memory_.Contains(VoucherFor(entry.fingerprint)));
      if (!vouched) entry.rejected_by = event::RejectedBy::kFilter;
    } else if (!is_late) {
      vouchers_.push_back(VoucherFor(entry.fingerprint));
    }
    return absl::OkStatus();
  }

  stage::Term Emit(const event::Entry& entry) {
    record_.clear();
    if (entry.dead()) {
      EmitDeadLetter(entry);
      return Line::TERM_DEAD_LETTER;
    }
    event::AppendQueueRecord(record_, entry);
    // Steps may have removed the user.
    const int partition = entry.user.empty() ? partition_ : stream::PartitionOfKey(entry.user, flow_.partitions);
    task_->Append(queue_outputs_[partition], {.key = entry.user, .value = record_});
    if (delivered_++ % kLatencySampleEvery == 0) sampled_.push_back(entry.received_at);
    return Line::TERM_DELIVERED;
  }

  void EmitDeadLetter(event::Entry entry) {
    std::string body;
    if (entry.rejected_by == event::RejectedBy::kFilter) {
      event::Reject(entry, entry.rejected_by, "too_late",
                    "it reached the filter after an earlier copy would have been forgotten", body);
    }
    const std::string_view flow = entry.rejected_by == event::RejectedBy::kAccess ? std::string_view() : flow_.name;
    event::AppendDeadLetter(record_, entry, flow);
    task_->Append(dead_output_, {.key = flow, .value = record_});
  }

  const config::Flow flow_;
  const int partition_;
  stage::Task* task_ = nullptr;
  std::optional<Heritage> heritage_;
  Memory memory_;
  FilterMeters meters_;
  std::vector<int> queue_outputs_;
  int dead_output_ = 0;
  int marks_output_ = 0;
  std::int64_t marked_ = 0;
  std::uint64_t delivered_ = 0;
  std::vector<WallTime> sampled_;

  // Reused from frame to frame.
  block::Unpacker unpacker_;
  std::vector<event::Entry> entries_;
  std::vector<event::Fingerprint> keys_;
  std::vector<event::Fingerprint> vouchers_;
  std::vector<bool> fresh_;
  std::vector<Outcomes> outcomes_;
  std::string record_;
};

}  // namespace

std::unique_ptr<stage::Stage> MakeFilter(FileSystem& files, config::Flow flow, int partition,
                                         dedup::StoreOptions store) {
  return std::make_unique<Filter>(files, std::move(flow), partition, std::move(store));
}

}  // namespace oncelog::filter
