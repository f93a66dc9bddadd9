#include "stage/checkpoints.h"

#include "absl/strings/str_cat.h"
#include "stream/scan.h"
#include "topology/topology.h"

namespace oncelog::stage {
namespace {

constexpr std::string_view kSkipPrefix = "skip/";

std::string NameOfCommit(const v1::Checkpoint& checkpoint) {
  return absl::StrCat(checkpoint.life(), "/", checkpoint.commit());
}

absl::StatusOr<v1::Checkpoint> Extract(const std::map<std::string, std::string>& latest, const std::string& task) {
  v1::Checkpoint checkpoint;
  const auto stored = latest.find(task);
  if (stored == latest.end()) return checkpoint;
  if (const absl::Status status = block::Parse(stored->second, checkpoint); !status.ok()) {
    // Not a gap: skipping could only mean starting over.
    return absl::FailedPreconditionError(absl::StrCat("the checkpoint of ", task, ": ", status.message()));
  }
  const auto skip = latest.find(absl::StrCat(kSkipPrefix, task));
  if (checkpoint.has_gap() && skip != latest.end() && skip->second == NameOfCommit(checkpoint)) {
    checkpoint.mutable_gap()->set_skip(true);
  }
  return checkpoint;
}

}  // namespace

stream::Partition CheckpointPartition(std::string_view task) {
  return {.stream = topology::kCheckpoints,
          .index = static_cast<int>(StableHash(task) % topology::kCheckpointPartitions)};
}

absl::StatusOr<v1::Checkpoint> LoadCheckpoint(stream::Log& log, const std::string& task) {
  ASSIGN_OR_RETURN(const auto latest, stream::ReadLatest(log, CheckpointPartition(task)));
  return Extract(latest, task);
}

absl::StatusOr<std::map<std::string, v1::Checkpoint>> LoadCheckpoints(stream::Log& log) {
  std::map<std::string, v1::Checkpoint> checkpoints;
  for (int index = 0; index < topology::kCheckpointPartitions; ++index) {
    ASSIGN_OR_RETURN(const auto latest, stream::ReadLatest(log, {.stream = topology::kCheckpoints, .index = index}));
    for (const auto& [key, value] : latest) {
      if (key.starts_with(kSkipPrefix)) continue;
      ASSIGN_OR_RETURN(checkpoints[key], Extract(latest, key));
    }
  }
  return checkpoints;
}

absl::Status RequestSkip(stream::Log& log, const std::string& task, const v1::Checkpoint& checkpoint) {
  return stream::AppendOne(log, CheckpointPartition(task),
                           {.key = absl::StrCat(kSkipPrefix, task), .value = NameOfCommit(checkpoint)});
}

}  // namespace oncelog::stage
