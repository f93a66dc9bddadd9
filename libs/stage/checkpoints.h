// The checkpoints stream: each task's last committed state, and operators' requests to skip a gap.
#pragma once

#include <map>
#include <string>

#include "block/stored.h"
#include "stream/log.h"

namespace oncelog::stage {

stream::Partition CheckpointPartition(std::string_view task);

// Empty for a task that has never committed. To act on it, fence the task's earlier owners first.
absl::StatusOr<v1::Checkpoint> LoadCheckpoint(stream::Log& log, const std::string& task);

// Of every task, by name.
absl::StatusOr<std::map<std::string, v1::Checkpoint>> LoadCheckpoints(stream::Log& log);

// Accepts the gap at which `task` halted in `checkpoint`, and no later one.
absl::Status RequestSkip(stream::Log& log, const std::string& task, const v1::Checkpoint& checkpoint);

}  // namespace oncelog::stage
