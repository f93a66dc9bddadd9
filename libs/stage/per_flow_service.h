#pragma once

#include <functional>
#include <memory>

#include "stage/task_group.h"

namespace oncelog::stage {

// `flows` are all that the process runs, the system flow included. An error stops the process at start; on a reload
// it leaves out only this flow.
using MakeFlowGroup = std::function<absl::StatusOr<std::vector<GroupSpec>>(const config::Flow& flow,
                                                                           const std::vector<config::Flow>& flows)>;

// A service with task groups for each flow. A reload starts, restarts and stops only those whose flow changed.
absl::StatusOr<std::unique_ptr<runtime::Service>> StartPerFlow(const runtime::Context& context,
                                                               MakeFlowGroup make_group);

}  // namespace oncelog::stage
