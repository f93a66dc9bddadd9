#include "access/relay.h"

#include <algorithm>
#include <bit>
#include <thread>

#include "base/logging.h"
#include "block/packer.h"
#include "metrics/metrics.h"
#include "topology/routes.h"
#include "topology/topology.h"

namespace oncelog::access {
namespace {

// Frames as narrow as the most partitioned flow needs can go to any flow unopened.
int RangeBitsFor(const config::Config& config) {
  unsigned partitions = 1;
  for (const config::Flow& flow : config.flows)
    partitions = std::max(partitions, static_cast<unsigned>(flow.partitions));
  return std::countr_zero(partitions);
}

// On Kafka the three hops of a larger frame cost more than the better compression.
block::Codec CodecFor(const config::Config& config) {
  return config.kafka ? v1::Frame::CODEC_ZSTD : v1::Frame::CODEC_LZ4;
}

class Relay final : public stage::Stage {
 public:
  Relay(const config::Config& config, DiskIntake& intake)
      : config_(config),
        intake_(intake),
        routes_(config.fanout.pools),
        packer_(RangeBitsFor(config), CodecFor(config),
                [this](int /*lane*/, v1::Frame frame) { Ship(std::move(frame)); }) {}

  absl::Status Start(stage::Task& task) override {
    task_ = &task;
    state().set_retired(false);
    cursor_.emplace(intake_.log().Read({.segment = state().segment(), .offset = state().offset()}));
    for (int index = 0; index < config_.fanout.partitions; ++index) {
      task.AddOutput({.stream = topology::kIngest, .index = index});
    }
    return task.Watch({.stream = topology::kRoutes});
  }

  absl::Status OnRecord(stream::Record record) override { return routes_.Apply(record); }

  absl::StatusOr<bool> Gather(Duration& wait) override {
    // With a commit to come anyway, waking for each sync of the disk log would only cost switches.
    if (gathered_ && cursor_->AtEnd()) std::this_thread::sleep_for(std::min(std::exchange(wait, 0us), kNap));
    ASSIGN_OR_RETURN(const auto payloads, cursor_->Next(std::exchange(wait, 0us)));
    for (const std::string_view payload : payloads) Pack(Request::Parse(payload));
    // Both are taken before the look at the end: all that they stand for is in the log by now.
    const WallTime watermark = intake_.Watermark();
    const HeldAnswers::Count held = intake_.held_answers().count();
    if (!cursor_->AtEnd()) return true;
    task_->SetWatermark(watermark);
    answers_gathered_ = held;
    if (!gathered_ && cursor_->damaged_bytes() == damaged_bytes_committed_) intake_.held_answers().Release(held);
    return false;
  }

  void Leaving() override {
    state().set_retired(true);
    task_->block_header().set_farewell(v1::Block::FAREWELL_CLEAN);
  }

  absl::Status BeforeCommit() override {
    packer_.Flush();
    state().set_segment(cursor_->position().segment);
    state().set_offset(cursor_->position().offset);
    if (cursor_->damaged_bytes() > damaged_bytes_committed_) {
      state().set_damage_found_at(ToMicros(task_->clock().Now()));
      intake_.held_answers().RefuseOlderThan(SteadyTime::max());  // Any of them may be among the damaged.
    }
    state().set_damaged_bytes(state().damaged_bytes() + cursor_->damaged_bytes() - damaged_bytes_committed_);
    return absl::OkStatus();
  }

  absl::Status AfterCommit() override {
    intake_.held_answers().Release(answers_gathered_);
    damaged_bytes_.Increment(static_cast<double>(cursor_->damaged_bytes() - damaged_bytes_committed_));
    damaged_bytes_committed_ = cursor_->damaged_bytes();
    // A whole transaction goes to one partition, so that it causes one transaction in each later stage.
    if (std::exchange(gathered_, false)) output_ = (output_ + 1) % config_.fanout.partitions;
    if (const absl::Status status = intake_.log().Release(cursor_->position()); !status.ok()) {
      logging::Warn("cannot free the disk log", {{"error", status.message()}});
    }
    return absl::OkStatus();
  }

 private:
  static constexpr Duration kNap = 10ms;

  v1::RelayState& state() { return *task_->checkpoint().mutable_relay(); }

  void Pack(const Request& request) {
    event::Entry entry;
    for (std::string_view rest = request.entries; !rest.empty();) {
      const std::string_view start = rest;
      if (!event::TakeEntry(rest, entry)) Die("a record of the disk log holds a broken entry");
      packer_.Add(routes_.LaneOf(entry.source, entry.name, entry.dead()), entry,
                  start.substr(0, start.size() - rest.size()));
    }
    task_->NoteWork(entry.received_at);
    task_->SetWatermark(request.watermark);
    gathered_ = true;
  }

  void Ship(v1::Frame frame) {
    block::SumGroups(frame, [this](const block::Group& run) {
      task_->Book(v1::LedgerLine::TERM_ACCEPTED, run.source, run.minute, run.tally);
    });
    task_->Send(output_, std::move(frame));
  }

  const config::Config& config_;
  DiskIntake& intake_;
  stage::Task* task_ = nullptr;
  topology::Routes routes_;
  block::Packer packer_;
  std::optional<wal::Cursor> cursor_;
  int output_ = 0;
  bool gathered_ = false;
  HeldAnswers::Count answers_gathered_{};
  std::uint64_t damaged_bytes_committed_ = 0;
  metrics::Counter& damaged_bytes_ =
      metrics::GetCounter("disk_log_damaged_bytes_total", "Synced bytes of the disk log that failed their checksum");
};

}  // namespace

std::unique_ptr<stage::Stage> MakeRelay(const config::Config& config, DiskIntake& intake) {
  return std::make_unique<Relay>(config, intake);
}

}  // namespace oncelog::access
