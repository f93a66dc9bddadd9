#include "aggregate/removal.h"

#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "stage/checkpoints.h"
#include "stage/operations.h"
#include "topology/aggregates.h"

namespace oncelog::aggregate {
namespace {

absl::Status RemoveIfThere(stream::Log& log, const std::string& stream) {
  const absl::Status status = log.Remove(stream);
  return absl::IsNotFound(status) ? absl::OkStatus() : status;
}

}  // namespace

absl::StatusOr<std::vector<std::string>> RemoveVersions(stream::Log& log, std::string_view name,
                                                        std::string_view kept) {
  ASSIGN_OR_RETURN(const stage::Checkpoints checkpoints, stage::CheckpointReader(log).Read());
  std::map<std::string, std::vector<std::string>> tasks_by_version;
  for (const auto& [task, checkpoint] : checkpoints) {
    std::string_view version = topology::AggregateIdOfTask(task);
    if (absl::ConsumePrefix(&version, absl::StrCat(name, ".")) && version != kept) {
      tasks_by_version[std::string(version)].push_back(task);
    }
  }
  // The tasks go last: should this be cut short, they tell the next try what is left.
  if (kept.empty() && !tasks_by_version.empty()) RETURN_IF_ERROR(RemoveIfThere(log, topology::Results(name)));
  std::vector<std::string> versions;
  for (const auto& [version, tasks] : tasks_by_version) {
    const std::string id = absl::StrCat(name, ".", version);
    RETURN_IF_ERROR(RemoveIfThere(log, topology::Partials(id)));
    RETURN_IF_ERROR(RemoveIfThere(log, topology::Totals(id)));
    for (const std::string& task : tasks) RETURN_IF_ERROR(stage::ForgetTask(log, task));
    versions.push_back(version);
  }
  return versions;
}

}  // namespace oncelog::aggregate
