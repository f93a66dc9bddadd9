#include "flow/flow.h"

#include <algorithm>
#include <bit>
#include <set>

#include "absl/strings/str_cat.h"
#include "block/packer.h"
#include "condition/condition.h"
#include "event/record.h"
#include "topology/routes.h"
#include "topology/topology.h"

namespace oncelog::flow {
namespace {

using Line = v1::LedgerLine;

// Below one part in this many, packing the wanted entries again is cheaper than sending the frame with a mask.
constexpr std::uint64_t kRepackBelowOneIn = 4;

class Flow final : public stage::Stage {
 public:
  Flow(const config::Fanout& fanout, config::Flow flow, int partition)
      : fanout_(fanout),
        flow_(std::move(flow)),
        partition_(partition),
        range_bits_(std::countr_zero(static_cast<unsigned>(flow_.partitions))),
        routes_(fanout.pools),
        packer_(range_bits_, [this](int /*lane*/, v1::Frame frame) { SendToRange(std::move(frame)); }) {}

  absl::Status Start(stage::Task& task) override {
    task_ = &task;
    const bool is_new = !task.checkpoint().has_flow();
    if (std::cmp_greater(state().partitions(), flow_.partitions)) return topology::HasMorePartitions(flow_);
    if (is_new && flow_.start.kind == config::Start::Kind::kTime) state().set_start(ToMicros(flow_.start.time));
    state().set_partitions(flow_.partitions);
    task.block_header().set_partitions(flow_.partitions);
    task.block_header().set_writers(fanout_.partitions);
    for (int index = 0; index < flow_.partitions; ++index) {
      task.AddOutput({.stream = topology::Staged(flow_.name), .index = index});
    }
    if (!flow_.where.empty()) {
      ASSIGN_OR_RETURN(where_, condition::Condition::Parse(flow_.where));
    }
    return flow_.grey.empty() ? FollowFanout(is_new) : FollowGrey(is_new);
  }

  absl::Status OnBlock(const v1::Input& input, v1::Block& block) override {
    if (flow_.grey.empty()) RETURN_IF_ERROR(KeepUpWithFanout(block));
    WallTime from = state().has_start() ? FromMicros(state().start()) : WallTime::min();
    if (input.has_received_from()) from = std::max(from, FromMicros(input.received_from()));
    for (v1::Frame& frame : *block.mutable_frames()) RETURN_IF_ERROR(Select(frame, from));
    return absl::OkStatus();
  }

  absl::Status BeforeCommit() override {
    packer_.Flush();
    return absl::OkStatus();
  }

 private:
  v1::FlowState& state() { return *task_->checkpoint().mutable_flow(); }
  bool is_system() const { return flow_.name == topology::kSystemFlow; }

  absl::Status FollowFanout(bool is_new) {
    RETURN_IF_ERROR(routes_.Load(task_->log()));
    const int lanes_known = is_new ? routes_.lanes() : routes_.LaneOfRoute(static_cast<int>(state().routes()));
    for (const int lane : NeededLanes()) {
      stage::InputOptions options;
      if (lane < lanes_known) {
        ASSIGN_OR_RETURN(options, is_new ? WhereNewFlowBegins(PartitionOf(lane)) : WhereEditBegins());
      }
      RETURN_IF_ERROR(Follow(lane, options));
    }
    state().set_routes(routes_.count());
    return absl::OkStatus();
  }

  absl::Status FollowGrey(bool is_new) {
    const stream::Spec spec = topology::GreyStream(fanout_, flow_.grey);
    RETURN_IF_ERROR(task_->log().Ensure({&spec, 1}));
    const stream::Partition partition{.stream = spec.name, .index = partition_};
    ASSIGN_OR_RETURN(const stage::InputOptions options, is_new ? WhereNewFlowBegins(partition) : WhereEditBegins());
    // Should an edit take `grey` away, no own stream is then new to the flow, to be read from its start.
    state().set_routes(fanout_.own_streams);
    return task_->Follow(partition, options);
  }

  absl::Status KeepUpWithFanout(const v1::Block& block) {
    if (std::cmp_not_equal(block.pools(), fanout_.pools)) {
      return absl::FailedPreconditionError(
          absl::StrCat("fanout.pools is ", fanout_.pools, " here, but fanout uses ", block.pools()));
    }
    return block.routes() > state().routes() ? FollowNewRoutes() : absl::OkStatus();
  }

  // A name's pool stays needed after its promotion: older events, and a lagging fanout's, are there.
  std::set<int> NeededLanes() const {
    if (is_system()) return {topology::Routes::kSystemLane};
    std::set<int> lanes;
    if (flow_.selection.literal()) {
      for (const std::string& name : flow_.selection.events) lanes.insert(routes_.LaneOfPool(name));
    } else {
      for (int lane = topology::Routes::kSystemLane + 1; lane < routes_.LaneOfRoute(0); ++lane) lanes.insert(lane);
    }
    for (int number = 0; number < routes_.count(); ++number) {
      if (flow_.selection.WantsName(routes_.names()[number])) lanes.insert(routes_.LaneOfRoute(number));
    }
    return lanes;
  }

  stream::Partition PartitionOf(int lane) const { return {.stream = routes_.StreamOf(lane), .index = partition_}; }

  absl::StatusOr<stage::InputOptions> WhereNewFlowBegins(const stream::Partition& partition) {
    stage::InputOptions options{.may_join_midway = true};
    if (flow_.start.kind == config::Start::Kind::kLatest) {
      ASSIGN_OR_RETURN(const stream::Bounds bounds, task_->log().GetBounds(partition));
      options.from = bounds.end;
      options.joined_at = task_->clock().Now();
    }
    return options;
  }

  // A stream that an edit has made needed joins at the time that the flow has reached in its others.
  stage::InputOptions WhereEditBegins() {
    stage::InputOptions options{.may_join_midway = true, .joined_at = task_->clock().Now()};
    if (task_->checkpoint().has_watermark()) options.received_from = FromMicros(task_->checkpoint().watermark());
    return options;
  }

  absl::Status Follow(int lane, const stage::InputOptions& options) {
    return followed_.insert(lane).second ? task_->Follow(PartitionOf(lane), options) : absl::OkStatus();
  }

  absl::Status FollowNewRoutes() {
    RETURN_IF_ERROR(routes_.Load(task_->log()));
    for (const int lane : NeededLanes()) RETURN_IF_ERROR(Follow(lane, {}));
    state().set_routes(routes_.count());
    return absl::OkStatus();
  }

  absl::Status Select(v1::Frame& frame, WallTime from) {
    std::uint64_t total = 0;
    std::uint64_t wanted = 0;
    bool straddles_start = false;
    for (v1::Group& group : *frame.mutable_groups()) {
      total += group.count();
      const bool selected = is_system() || flow_.selection.Wants(group.source(), group.name());
      if (selected && block::StartOfMinute(group.minute() + 1) > from) {
        wanted += group.count();
        straddles_start |= block::StartOfMinute(group.minute()) < from;
        continue;
      }
      group.set_masked(true);
      task_->Book(selected ? Line::TERM_BEFORE_START : Line::TERM_NOT_SELECTED, group.source(), group.minute(),
                  block::TallyOf(group));
    }
    if (wanted == 0) return absl::OkStatus();
    if (!flow_.where.empty() || straddles_start || wanted * kRepackBelowOneIn < total ||
        std::cmp_less(frame.range_bits(), range_bits_)) {
      return Repack(frame, from);
    }
    SendToRange(std::move(frame));
    return absl::OkStatus();
  }

  absl::Status Repack(const v1::Frame& frame, WallTime from) {
    ASSIGN_OR_RETURN(const auto entries, unpacker_.Unpack(frame));
    for (const auto& [entry, encoded, group] : entries) {
      const bool before_start = entry.received_at < from;
      if (!before_start && MeetsCondition(entry)) {
        packer_.Add(0, entry, encoded);
      } else {
        task_->Book(before_start ? Line::TERM_BEFORE_START : Line::TERM_DROPPED, entry.source,
                    block::MinuteOf(entry.received_at), event::Tally::Of(entry.fingerprint));
      }
    }
    return absl::OkStatus();
  }

  bool MeetsCondition(const event::Entry& entry) {
    if (flow_.where.empty()) return true;
    record_.clear();
    event::AppendQueueRecord(record_, entry);
    subject_.Reset(record_);
    return where_.Matches(subject_);
  }

  void SendToRange(v1::Frame frame) {
    const auto output = static_cast<int>(frame.range() % flow_.partitions);
    task_->Send(output, std::move(frame));
  }

  const config::Fanout& fanout_;
  const config::Flow flow_;
  const int partition_;
  const int range_bits_;
  stage::Task* task_ = nullptr;
  topology::Routes routes_;
  std::set<int> followed_;
  block::Unpacker unpacker_;
  block::Packer packer_;
  condition::Condition where_;
  condition::Subject subject_;
  std::string record_;
};

}  // namespace

std::unique_ptr<stage::Stage> MakeFlow(const config::Fanout& fanout, config::Flow flow, int partition) {
  return std::make_unique<Flow>(fanout, std::move(flow), partition);
}

}  // namespace oncelog::flow
