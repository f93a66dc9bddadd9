#include "aggregate/phases.h"

#include "metrics/metrics.h"
#include "rollup/combiner.h"
#include "rollup/upkeep.h"
#include "topology/aggregates.h"

namespace oncelog::aggregate {
namespace {

constexpr std::size_t kPhaseBytes = 8 * kMiB;
constexpr std::size_t kFrameBytes = 256 * kKiB;
// How much faster than real time the clock of expiry may run. It bounds the harm of a clock that jumps ahead.
constexpr int kSettlingSpeed = 16;

void CountEvents(const rollup::Plan& plan, const std::string& outcome, std::uint64_t events) {
  metrics::GetCounter("aggregate_events_total", "Events of an aggregate's queue, by what became of them",
                      {{"aggregate", plan.aggregate.name}, {"outcome", outcome}})
      .Increment(static_cast<double>(events));
}

class PartialPhase final : public stage::Stage {
 public:
  PartialPhase(std::shared_ptr<const rollup::Plan> plan, int partition)
      : plan_(std::move(plan)), partition_(partition), combiner_(*plan_) {}

  absl::Status Start(stage::Task& task) override {
    task_ = &task;
    const config::Aggregate& aggregate = plan_->aggregate;
    const std::string stream = topology::Partials(topology::AggregateId(aggregate));
    for (int index = 0; index < aggregate.partitions; ++index) {
      outputs_.push_back({.number = task.AddOutput({.stream = stream, .index = index})});
    }
    return task.FollowQueue({.flow = aggregate.flow, .index = partition_, .of = aggregate.partitions});
  }

  absl::Status OnQueueRecord(const stage::QueueRecord& record) override {
    combiner_.Add(record.user, record.json);
    return absl::OkStatus();
  }

  bool Full() const override { return combiner_.bytes() >= kPhaseBytes; }

  absl::Status BeforeCommit() override {
    combiner_.Drain([this](v1::Partial partial) {
      Output& output = outputs_[StableHash(partial.group()) % outputs_.size()];
      output.events += partial.events();
      output.bytes += partial.ByteSizeLong() + plan_->row_bytes;
      *output.partials.add_all() = std::move(partial);
      if (output.bytes >= kFrameBytes) Send(output);
    });
    for (Output& output : outputs_) {
      if (output.bytes > 0) Send(output);
    }
    return absl::OkStatus();
  }

  absl::Status AfterCommit() override {
    const rollup::Combiner::Counts counts = combiner_.TakeCounts();
    CountEvents(*plan_, "filtered", counts.filtered);
    CountEvents(*plan_, "unreadable", counts.unreadable);
    metrics::GetCounter("aggregate_not_numbers_total", "Values left out of a function that needs a number",
                        {{"aggregate", plan_->aggregate.name}})
        .Increment(static_cast<double>(counts.not_numbers));
    return absl::OkStatus();
  }

 private:
  struct Output {
    int number = 0;
    v1::Partials partials;
    std::uint64_t events = 0;
    std::size_t bytes = 0;  // With the rows that the reader will load: it takes a whole block into one transaction.
  };

  // The frame's count and sum let the reader notice a gap.
  void Send(Output& output) {
    v1::Frame frame;
    frame.set_payload(block::Serialize(output.partials));
    frame.set_plain_bytes(output.bytes);
    block::AppendGroup(*frame.mutable_groups(),
                       {.minute = block::MinuteOf(task_->clock().Now()),
                        .tally = {.count = output.events, .sum = StableHash(frame.payload())}});
    task_->Send(output.number, std::move(frame));
    output = {.number = output.number};
  }

  const std::shared_ptr<const rollup::Plan> plan_;
  const int partition_;
  rollup::Combiner combiner_;
  stage::Task* task_ = nullptr;
  std::vector<Output> outputs_;
};

class TotalPhase final : public stage::Stage {
 public:
  TotalPhase(std::shared_ptr<const rollup::Plan> plan, TotalOptions options)
      : plan_(std::move(plan)), options_(std::move(options)) {}

  absl::Status Start(stage::Task& task) override {
    task_ = &task;
    if (task.checkpoint().has_own_state()) RETURN_IF_ERROR(block::Parse(task.checkpoint().own_state(), state_));
    state_.set_life(task.checkpoint().life());
    const std::string id = topology::AggregateId(plan_->aggregate);
    const stream::Partition changelog{.stream = topology::Totals(id), .index = options_.partition};
    ASSIGN_OR_RETURN(table_, state::Table::Open(task, {.changelog = changelog, .folder = options_.folder}));
    const auto publish = [&task, output = task.AddRecordOutput(options_.results)](std::string_view key,
                                                                                  std::string_view json) {
      task.Append(output, {.key = key, .value = json});
    };
    totals_.emplace(*plan_, *table_, publish);
    upkeep_.emplace(*plan_, *table_, publish, options_.step_bytes);
    settled_at_ = task.clock().Steady();
    return task.Follow({.stream = topology::Partials(id), .index = options_.partition},
                       {.writers = plan_->aggregate.partitions});
  }

  absl::Status OnBlock(const v1::Input& /*input*/, v1::Block& block) override {
    const rollup::Times times = Now();
    for (const v1::Frame& frame : block.frames()) {
      v1::Partials partials;
      RETURN_IF_ERROR(block::Parse(frame.payload(), partials));
      for (const v1::Partial& partial : partials.all()) {
        ASSIGN_OR_RETURN(const bool taken, totals_->Take(partial, times));
        (taken ? counted_ : expired_) += partial.events();
      }
    }
    return absl::OkStatus();
  }

  bool Full() const override { return totals_->bytes() + table_->pending_bytes() >= kPhaseBytes; }

  absl::Status BeforeCommit() override {
    totals_->Flush();
    Settle();
    std::string state = block::Serialize(state_);
    if (state != task_->checkpoint().own_state()) table_->Put(rollup::KeyOf(rollup::Cell::kState), state);
    task_->checkpoint().set_own_state(std::move(state));
    return table_->BeforeCommit();
  }

  absl::Status AfterCommit() override {
    RETURN_IF_ERROR(table_->AfterCommit());
    CountEvents(*plan_, "counted", std::exchange(counted_, 0));
    CountEvents(*plan_, "expired", std::exchange(expired_, 0));
    ASSIGN_OR_RETURN(const bool worked, upkeep_->Step(Now(), state_));
    if (worked) task_->NoteWork(task_->clock().Now());
    return absl::OkStatus();
  }

 private:
  rollup::Times Now() const {
    rollup::Times times{.now = rollup::SecondsOf(task_->clock().Now())};
    if (state_.has_settled())
      times.settled = rollup::SecondsOf(FromMicros(std::min(state_.settled(), state_.watermark())));
    return times;
  }

  void Settle() {
    const SteadyTime now = task_->clock().Steady();
    const Duration elapsed = now - std::exchange(settled_at_, now);
    if (!task_->checkpoint().has_watermark()) return;
    const std::int64_t watermark = task_->checkpoint().watermark();
    state_.set_watermark(watermark);
    // A replay takes the watermark back by years. Were this to follow, it would need months to return.
    const std::int64_t present = std::max(watermark, ToMicros(task_->clock().Now()));
    const std::int64_t furthest = state_.settled() + (kSettlingSpeed * elapsed.count());
    state_.set_settled(state_.has_settled() ? std::min(present, furthest) : present);
  }

  const std::shared_ptr<const rollup::Plan> plan_;
  const TotalOptions options_;
  stage::Task* task_ = nullptr;
  v1::TotalsState state_;
  SteadyTime settled_at_;
  std::unique_ptr<state::Table> table_;
  std::optional<rollup::Totals> totals_;
  std::optional<rollup::Upkeep> upkeep_;
  std::uint64_t counted_ = 0;
  std::uint64_t expired_ = 0;
};

}  // namespace

std::unique_ptr<stage::Stage> MakePartialPhase(std::shared_ptr<const rollup::Plan> plan, int partition) {
  return std::make_unique<PartialPhase>(std::move(plan), partition);
}

std::unique_ptr<stage::Stage> MakeTotalPhase(std::shared_ptr<const rollup::Plan> plan, TotalOptions options) {
  return std::make_unique<TotalPhase>(std::move(plan), std::move(options));
}

}  // namespace oncelog::aggregate
