// The checkpoints stream: each task's last committed state, and operators' requests to skip a gap.
#pragma once

#include <map>
#include <string>

#include "block/stored.h"
#include "stream/scan.h"

namespace oncelog::stage {

using Checkpoints = std::map<std::string, v1::Checkpoint>;  // By task.

stream::Partition CheckpointPartition(std::string_view task);

// Keeps up with the checkpoints of one task, or of all. For one thread.
class CheckpointReader {
 public:
  explicit CheckpointReader(stream::Log& log);
  CheckpointReader(stream::Log& log, std::string_view task);

  // What is committed now. To go on from a checkpoint, fence its task's earlier owners first.
  absl::StatusOr<Checkpoints> Read();

 private:
  stream::Follower follower_;
  std::string only_task_;
  std::map<std::string, std::string, std::less<>> latest_;
};

// Empty for a task that has never committed.
absl::StatusOr<v1::Checkpoint> LoadCheckpoint(stream::Log& log, const std::string& task);

// Accepts the gap at which `task` halted in `checkpoint`, and no later one.
absl::Status RequestSkip(stream::Log& log, const std::string& task, const v1::Checkpoint& checkpoint);

}  // namespace oncelog::stage
