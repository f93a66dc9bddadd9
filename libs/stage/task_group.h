#pragma once

#include <condition_variable>
#include <map>
#include <optional>
#include <set>

#include "stage/task_runner.h"

namespace oncelog::stage {

struct GroupSpec {
  std::string name;
  std::vector<stream::Spec> streams;  // Created and checked first.
  std::string stream;                 // There is one task for each of its partitions.
  std::function<TaskSpec(int partition)> make_task;
};

// Shares a stage's tasks with the other copies of its service, and runs those that fall to this one.
class TaskGroup {
 public:
  TaskGroup(const runtime::Context& context, GroupSpec spec);

  // As Worker::Stop.
  void Stop(SteadyTime deadline) { worker_.Stop(deadline); }
  // The first fault of the group or of one of its tasks.
  absl::Status fault() const;
  // Of each task.
  absl::Status CheckPulse() const;

 private:
  absl::Status Supervise(Worker& worker);
  void Assign(const std::set<int>& partitions, SteadyTime deadline);

  const runtime::Context& context_;
  const GroupSpec spec_;
  mutable std::mutex mutex_;
  std::condition_variable_any assigned_;
  std::optional<std::set<int>> assignment_;
  std::map<int, std::unique_ptr<Worker>> tasks_;
  Worker worker_;
};

// For a member that has lost all its partitions of `stream`. Fails if it is cut off, and so no healthy spare.
absl::Status ConfirmSpare(stream::Log& log, const std::string& stream);

}  // namespace oncelog::stage
