#include "stage/operations.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "stage/checkpoints.h"
#include "stream/scan.h"
#include "topology/topology.h"

namespace oncelog::stage {
namespace {

bool IsHalted(const v1::Checkpoint& checkpoint) { return checkpoint.has_gap() && !checkpoint.gap().skip(); }

std::optional<WallTime> WatermarkOf(const std::string& task, const v1::Checkpoint& checkpoint) {
  // A replay lets go of its flow by naming a time in the future.
  const bool has_let_go = task == topology::ArchiveReplayTask(topology::FlowOfTask(task)) &&
                          checkpoint.watermark() > checkpoint.committed_at();
  if (!checkpoint.has_watermark() || has_let_go) return std::nullopt;
  return FromMicros(checkpoint.watermark());
}

bool RetiredByOperator(const Checkpoints& checkpoints, const std::string& relay) {
  for (const auto& [task, checkpoint] : checkpoints) {
    if (!checkpoint.has_fanout()) continue;
    for (const v1::Input& input : checkpoint.inputs()) {
      const auto upstream = std::ranges::find(input.upstreams(), relay, &v1::Upstream::writer);
      if (upstream != input.upstreams().end()) return upstream->retired();
    }
  }
  return false;
}

}  // namespace

absl::Status ForgetTask(stream::Log& log, const std::string& task) {
  ASSIGN_OR_RETURN(const auto writer, log.OpenWriter(task));
  return writer->Commit({.appends = {{.partition = CheckpointPartition(task), .records = {{.key = task}}},
                                     {.partition = {.stream = topology::kMarks}, .records = {{.key = task}}}}});
}

std::vector<NodeStatus> NodesOf(const Checkpoints& checkpoints) {
  std::vector<NodeStatus> nodes;
  for (const auto& [task, checkpoint] : checkpoints) {
    if (!checkpoint.has_relay()) continue;
    nodes.push_back({.node = task.substr(topology::RelayTask("").size()),
                     .watermark = FromMicros(checkpoint.watermark()),
                     .retired = checkpoint.relay().retired() || RetiredByOperator(checkpoints, task)});
  }
  return nodes;
}

absl::StatusOr<PipelineStatus> ReadStatus(stream::Log& log) {
  ASSIGN_OR_RETURN(const Checkpoints checkpoints, CheckpointReader(log).Read());
  PipelineStatus status{.nodes = NodesOf(checkpoints)};
  for (const auto& [task, checkpoint] : checkpoints) {
    status.tasks.push_back({.task = task,
                            .committed_at = FromMicros(checkpoint.committed_at()),
                            .watermark = WatermarkOf(task, checkpoint),
                            .halted = IsHalted(checkpoint) ? checkpoint.gap().reason() : "",
                            .skipped_events = checkpoint.skipped_events()});
  }
  return status;
}

absl::Status RetireNode(stream::Log& log, const std::string& node) {
  ASSIGN_OR_RETURN(const v1::Checkpoint checkpoint, LoadCheckpoint(log, topology::RelayTask(node)));
  if (!checkpoint.has_relay()) {
    return absl::NotFoundError(absl::StrCat("there is no node ", node, "; `oncelog admin status` lists them"));
  }
  v1::Block farewell;
  farewell.set_writer(topology::RelayTask(node));
  farewell.set_written_at(ToMicros(Clock::System().Now()));
  farewell.set_farewell(v1::Block::FAREWELL_BY_OPERATOR);
  ASSIGN_OR_RETURN(const int partitions, log.CountPartitions(topology::kIngest));
  for (int index = 0; index < partitions; ++index) {
    RETURN_IF_ERROR(
        stream::AppendOne(log, {.stream = topology::kIngest, .index = index}, {.value = block::Serialize(farewell)}));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<std::string>> SkipGap(stream::Log& log, const std::string& target) {
  ASSIGN_OR_RETURN(const Checkpoints checkpoints, CheckpointReader(log).Read());
  std::vector<std::string> tasks;
  for (const auto& [task, checkpoint] : checkpoints) {
    const std::string_view flow = topology::FlowOfTask(task);
    const bool named = task == target || (flow.empty() ? task.starts_with(target + ".") : flow == target);
    if (!named || !IsHalted(checkpoint)) continue;
    RETURN_IF_ERROR(RequestSkip(log, task, checkpoint));
    tasks.push_back(task);
  }
  if (tasks.empty()) return absl::FailedPreconditionError(absl::StrCat("no task of ", target, " is halted at a gap"));
  return tasks;
}

absl::Status RemoveFlow(stream::Log& log, const config::Config& config, const std::string& flow) {
  if (flow == topology::kSystemFlow) return absl::FailedPreconditionError("the system flow cannot be removed");
  if (std::ranges::contains(config.flows, flow, &config::Flow::name)) {
    return absl::FailedPreconditionError(
        absl::StrCat("flow ", flow, " is still in the configuration; take it out first"));
  }
  // Streams go first: were this cut short, positions without streams halt a new flow of the same name, whereas
  // streams without positions would give it another's queue.
  bool existed = false;
  for (const std::string& stream : topology::PossibleStreamsOf(flow)) {
    const absl::Status status = log.Remove(stream);
    if (!absl::IsNotFound(status)) RETURN_IF_ERROR(status);
    existed |= status.ok();
  }
  ASSIGN_OR_RETURN(const Checkpoints checkpoints, CheckpointReader(log).Read());
  for (const auto& [task, checkpoint] : checkpoints) {
    if (flow.empty() || topology::FlowOfTask(task) != flow) continue;
    RETURN_IF_ERROR(ForgetTask(log, task));
    existed = true;
  }
  return existed ? absl::OkStatus() : absl::NotFoundError(absl::StrCat("there is no flow ", flow));
}

}  // namespace oncelog::stage
