#include "flow/inputs.h"

#include "absl/strings/str_cat.h"
#include "topology/selection.h"
#include "topology/topology.h"

namespace oncelog::flow {

absl::Status Inputs::Start(stage::Task& task, bool is_new) {
  task_ = &task;
  if (partition_ == 0 && flow_.name != topology::kSystemFlow) RETURN_IF_ERROR(FollowReplays(task, flow_.name));
  if (flow_.from.empty()) return flow_.grey.empty() ? FollowFanout(is_new) : FollowGrey(is_new);
  return task.FollowQueue({.flow = flow_.from,
                           .index = partition_,
                           .of = fanout_.partitions,
                           .from_end = flow_.start.kind == config::Start::Kind::kLatest});
}

absl::Status Inputs::FollowFanout(bool is_new) {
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

absl::Status Inputs::FollowGrey(bool is_new) {
  const stream::Spec spec = topology::GreyStream(fanout_, flow_.grey);
  RETURN_IF_ERROR(task_->log().Ensure({&spec, 1}));
  const stream::Partition partition{.stream = spec.name, .index = partition_};
  ASSIGN_OR_RETURN(const stage::InputOptions options, is_new ? WhereNewFlowBegins(partition) : WhereEditBegins());
  // Should an edit take `grey` away, no own stream is then new to the flow, to be read from its start.
  state().set_routes(fanout_.own_streams);
  return task_->Follow(partition, options);
}

absl::Status Inputs::KeepUpWithFanout(const v1::Block& block) {
  if (std::cmp_not_equal(block.pools(), fanout_.pools)) {
    return absl::FailedPreconditionError(
        absl::StrCat("fanout.pools is ", fanout_.pools, " here, but fanout uses ", block.pools()));
  }
  return block.routes() > state().routes() ? FollowNewRoutes() : absl::OkStatus();
}

// A name's pool stays needed after its promotion: older events, and a lagging fanout's, are there.
std::set<int> Inputs::NeededLanes() const {
  if (flow_.name == topology::kSystemFlow) return {topology::Routes::kSystemLane};
  const event::Selection needed = topology::NamesReadBy(flow_);
  std::set<int> lanes;
  if (needed.literal()) {
    for (const std::string& name : needed.events) lanes.insert(routes_.LaneOfPool(name));
  } else {
    for (int lane = topology::Routes::kSystemLane + 1; lane < routes_.LaneOfRoute(0); ++lane) lanes.insert(lane);
  }
  for (int number = 0; number < routes_.count(); ++number) {
    if (needed.WantsName(routes_.names()[number])) lanes.insert(routes_.LaneOfRoute(number));
  }
  return lanes;
}

stream::Partition Inputs::PartitionOf(int lane) const {
  return {.stream = routes_.StreamOf(lane), .index = partition_};
}

absl::StatusOr<stage::InputOptions> Inputs::WhereNewFlowBegins(const stream::Partition& partition) {
  stage::InputOptions options{.may_join_midway = true};
  if (flow_.start.kind == config::Start::Kind::kLatest) {
    ASSIGN_OR_RETURN(const stream::Bounds bounds, task_->log().GetBounds(partition));
    options.from = bounds.end;
    options.joined_at = task_->clock().Now();
  }
  return options;
}

// A stream that an edit has made needed joins at the time that the flow has reached in its others.
stage::InputOptions Inputs::WhereEditBegins() {
  stage::InputOptions options{.may_join_midway = true, .joined_at = task_->clock().Now()};
  if (task_->checkpoint().has_watermark()) options.received_from = FromMicros(task_->checkpoint().watermark());
  return options;
}

absl::Status Inputs::Follow(int lane, const stage::InputOptions& options) {
  return followed_.insert(lane).second ? task_->Follow(PartitionOf(lane), options) : absl::OkStatus();
}

absl::Status Inputs::FollowNewRoutes() {
  RETURN_IF_ERROR(routes_.Load(task_->log()));
  for (const int lane : NeededLanes()) {
    if (followed_.contains(lane)) continue;
    // The shared tail can serve only a known offset.
    ASSIGN_OR_RETURN(const stream::Bounds bounds, task_->log().GetBounds(PartitionOf(lane)));
    RETURN_IF_ERROR(Follow(lane, {.from = bounds.oldest}));
  }
  state().set_routes(routes_.count());
  return absl::OkStatus();
}

absl::Status FollowReplays(stage::Task& task, std::string_view flow) {
  return task.Follow({.stream = topology::Replays(flow)}, {.may_join_midway = true, .kind = v1::Input::KIND_REPLAYS});
}

}  // namespace oncelog::flow
