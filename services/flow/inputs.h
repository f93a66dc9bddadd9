#pragma once

#include <set>

#include "config/config.h"
#include "stage/stage.h"
#include "topology/routes.h"

namespace oncelog::flow {

// Chooses the streams that one flow task reads, and where it begins in each.
class Inputs {
 public:
  // Both must outlive it.
  Inputs(const config::Fanout& fanout, const config::Flow& flow, int partition)
      : fanout_(fanout), flow_(flow), partition_(partition), routes_(fanout.pools) {}

  absl::Status Start(stage::Task& task, bool is_new);
  // For each block from fanout.
  absl::Status KeepUpWithFanout(const v1::Block& block);

 private:
  v1::FlowState& state() { return *task_->checkpoint().mutable_flow(); }
  absl::Status FollowFanout(bool is_new);
  absl::Status FollowGrey(bool is_new);
  std::set<int> NeededLanes() const;
  stream::Partition PartitionOf(int lane) const;
  absl::StatusOr<stage::InputOptions> WhereNewFlowBegins(const stream::Partition& partition);
  stage::InputOptions WhereEditBegins();
  absl::Status Follow(int lane, const stage::InputOptions& options);
  absl::Status FollowNewRoutes();

  const config::Fanout& fanout_;
  const config::Flow& flow_;
  const int partition_;
  stage::Task* task_ = nullptr;
  topology::Routes routes_;
  std::set<int> followed_;
};

// Has the task read what `oncelog replay` sends to `flow`.
absl::Status FollowReplays(stage::Task& task, std::string_view flow);

}  // namespace oncelog::flow
