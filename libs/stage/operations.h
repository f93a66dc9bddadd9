// What an operator can see of the tasks, and do to them, from any process that can reach the log.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "config/config.h"
#include "stage/checkpoints.h"

namespace oncelog::stage {

struct TaskStatus {
  std::string task;
  WallTime committed_at;
  std::optional<WallTime> watermark;
  std::string halted;                // Why it waits for `admin skip`; empty if it does not.
  std::uint64_t skipped_events = 0;  // Lost in the gaps that it was told to skip.
};

struct NodeStatus {
  std::string node;
  WallTime watermark;  // It has shipped everything that it received up to here.
  bool retired = false;
};

struct PipelineStatus {
  std::vector<TaskStatus> tasks;
  std::vector<NodeStatus> nodes;
};

std::vector<NodeStatus> NodesOf(const Checkpoints& checkpoints);
absl::StatusOr<PipelineStatus> ReadStatus(stream::Log& log);

// Stops waiting for an access node. If it comes back, it registers again. NotFound if there is no such node.
absl::Status RetireNode(stream::Log& log, const std::string& node);

// Lets halted tasks go on past their gap. `target` is a task, a flow, or `fanout`. Returns the tasks;
// FailedPrecondition if none of them is halted.
absl::StatusOr<std::vector<std::string>> SkipGap(stream::Log& log, const std::string& target);

// Deletes a flow's queue, dedup state and positions. FailedPrecondition while `config` still has the flow.
absl::Status RemoveFlow(stream::Log& log, const config::Config& config, const std::string& flow);

// Deletes a task's checkpoint. Fences the task as well, in case a process with an older configuration still runs it.
absl::Status ForgetTask(stream::Log& log, const std::string& task);

}  // namespace oncelog::stage
