#include "stage/checkpoints.h"

#include "absl/strings/str_cat.h"
#include "topology/topology.h"

namespace oncelog::stage {
namespace {

constexpr std::string_view kSkipPrefix = "skip/";

std::string NameOfCommit(const v1::Checkpoint& checkpoint) {
  return absl::StrCat(checkpoint.life(), "/", checkpoint.commit());
}

std::vector<stream::Position> AllPartitions() {
  std::vector<stream::Position> positions(topology::kCheckpointPartitions);
  for (int index = 0; auto& position : positions)
    position.partition = {.stream = topology::kCheckpoints, .index = index++};
  return positions;
}

}  // namespace

stream::Partition CheckpointPartition(std::string_view task) {
  return {.stream = topology::kCheckpoints,
          .index = static_cast<int>(StableHash(task) % topology::kCheckpointPartitions)};
}

CheckpointReader::CheckpointReader(stream::Log& log) : follower_(log, AllPartitions()) {}

CheckpointReader::CheckpointReader(stream::Log& log, std::string_view task)
    : follower_(log, {{.partition = CheckpointPartition(task)}}), only_task_(task) {}

absl::StatusOr<Checkpoints> CheckpointReader::Read() {
  RETURN_IF_ERROR(follower_.CatchUp([this](const stream::Message& message) {
    if (message.record.key.ends_with(only_task_)) latest_[std::string(message.record.key)] = message.record.value;
    return absl::OkStatus();
  }));
  Checkpoints checkpoints;
  for (const auto& [task, value] : latest_) {
    if (value.empty() || task.starts_with(kSkipPrefix)) continue;
    v1::Checkpoint& checkpoint = checkpoints[task];
    if (const absl::Status status = block::Parse(value, checkpoint); !status.ok()) {
      // Not a gap: skipping could only mean starting over.
      return absl::FailedPreconditionError(absl::StrCat("the checkpoint of ", task, ": ", status.message()));
    }
    const auto skip = latest_.find(absl::StrCat(kSkipPrefix, task));
    if (checkpoint.has_gap() && skip != latest_.end() && skip->second == NameOfCommit(checkpoint)) {
      checkpoint.mutable_gap()->set_skip(true);
    }
  }
  return checkpoints;
}

absl::StatusOr<v1::Checkpoint> LoadCheckpoint(stream::Log& log, const std::string& task) {
  ASSIGN_OR_RETURN(Checkpoints checkpoints, CheckpointReader(log, task).Read());
  return std::move(checkpoints[task]);
}

absl::Status RequestSkip(stream::Log& log, const std::string& task, const v1::Checkpoint& checkpoint) {
  return stream::AppendOne(log, CheckpointPartition(task),
                           {.key = absl::StrCat(kSkipPrefix, task), .value = NameOfCommit(checkpoint)});
}

}  // namespace oncelog::stage
