#include "stage/task_group.h"

namespace oncelog::stage {

absl::Status ConfirmSpare(stream::Log& log, const std::string& stream) {
  const absl::Status reach = log.CountPartitions(stream).status();
  return absl::IsUnavailable(reach) ? While("cannot reach Kafka", reach) : absl::OkStatus();
}

TaskGroup::TaskGroup(const runtime::Context& context, GroupSpec spec)
    : context_(context),
      spec_(std::move(spec)),
      worker_(context.health, spec_.name, {}, [this](Worker& worker) { return Supervise(worker); }) {}

absl::Status TaskGroup::fault() const {
  RETURN_IF_ERROR(worker_.fault());
  const std::scoped_lock lock(mutex_);
  for (const auto& [partition, task] : tasks_) RETURN_IF_ERROR(task->fault());
  return absl::OkStatus();
}

absl::Status TaskGroup::CheckPulse() const {
  const std::scoped_lock lock(mutex_);
  for (const auto& [partition, task] : tasks_) RETURN_IF_ERROR(task->CheckPulse());
  return absl::OkStatus();
}

absl::Status TaskGroup::Supervise(Worker& worker) {
  RETURN_IF_ERROR(context_.log.Ensure(spec_.streams));
  const auto on_assignment = [this](const std::set<int>& partitions) {
    const std::scoped_lock lock(mutex_);
    assignment_ = partitions;
    assigned_.notify_one();
  };
  ASSIGN_OR_RETURN(const auto membership, context_.log.Join(spec_.name, spec_.stream, on_assignment));
  for (;;) {
    std::unique_lock lock(mutex_);
    assigned_.wait(lock, worker.stop_token(), [this] { return assignment_.has_value(); });
    const auto partitions = std::exchange(assignment_, std::nullopt);
    lock.unlock();
    if (worker.stop_token().stop_requested()) break;
    Assign(*partitions, SteadyTime());
    if (partitions->empty()) RETURN_IF_ERROR(ConfirmSpare(context_.log, spec_.stream));
    worker.Working();
  }
  Assign({}, worker.deadline());
  return absl::OkStatus();
}

void TaskGroup::Assign(const std::set<int>& partitions, SteadyTime deadline) {
  std::vector<std::unique_ptr<Worker>> leaving;  // Waited for after the lock is released.
  const std::scoped_lock lock(mutex_);
  for (auto& [partition, task] : tasks_) {
    if (partitions.contains(partition)) continue;
    task->Stop(deadline);
    leaving.push_back(std::move(task));
  }
  std::erase_if(tasks_, [](const auto& item) { return item.second == nullptr; });
  for (const int partition : partitions) {
    if (!tasks_.contains(partition)) tasks_[partition] = RunTask(context_, spec_.make_task(partition));
  }
}

}  // namespace oncelog::stage
