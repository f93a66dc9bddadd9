#include "stage/per_flow_service.h"

#include <algorithm>

#include "base/logging.h"
#include "topology/topology.h"

namespace oncelog::stage {
namespace {

class PerFlowService final : public runtime::Service {
 public:
  PerFlowService(const runtime::Context& context, MakeFlowGroup make_group)
      : context_(context), make_group_(std::move(make_group)) {}

  absl::Status Apply(const config::Config& config) {
    std::vector<config::Flow> flows = config.flows;
    std::erase_if(flows, [this](const config::Flow& flow) {
      return !context_.only_flows.empty() && !std::ranges::contains(context_.only_flows, flow.name);
    });
    flows.push_back(topology::SystemFlow());

    const auto outdated = [&](const Running& running) { return !std::ranges::contains(flows, running.flow); };
    for (const Running& running : running_) {
      if (outdated(running)) running.group->Stop(SteadyTime());
    }
    std::erase_if(running_, outdated);

    absl::Status first_error;
    for (const config::Flow& flow : flows) {
      if (!std::ranges::contains(running_, flow, &Running::flow)) first_error.Update(StartFlow(flow, flows));
    }
    return first_error;
  }

  void Reload(const config::Config& config) override {
    if (const absl::Status status = Apply(config); !status.ok()) {
      logging::Error("cannot start a flow", {{"error", status.message()}});
    }
  }

  // A user's flow halts alone. The system flow needs nothing but the shared streams and a log that works.
  absl::Status Fault() const override {
    for (const Running& running : running_) RETURN_IF_ERROR(running.group->CheckPulse());
    const auto system = std::ranges::find(running_, topology::SystemFlow(), &Running::flow);
    return system == running_.end() ? absl::OkStatus() : system->group->fault();
  }

  void Drain(SteadyTime deadline) override {
    for (const Running& running : running_) running.group->Stop(deadline);
    running_.clear();
  }

 private:
  struct Running {
    config::Flow flow;
    std::unique_ptr<TaskGroup> group;
  };

  absl::Status StartFlow(const config::Flow& flow, const std::vector<config::Flow>& flows) {
    ASSIGN_OR_RETURN(std::vector<GroupSpec> specs, make_group_(flow, flows));
    for (GroupSpec& spec : specs) {
      std::ranges::move(topology::SharedStreams(context_.config.fanout), std::back_inserter(spec.streams));
      std::ranges::move(topology::FlowStreams(flow, context_.config.fanout), std::back_inserter(spec.streams));
      running_.push_back({.flow = flow, .group = std::make_unique<TaskGroup>(context_, std::move(spec))});
    }
    return absl::OkStatus();
  }

  const runtime::Context& context_;
  MakeFlowGroup make_group_;
  std::vector<Running> running_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<runtime::Service>> StartPerFlow(const runtime::Context& context,
                                                               MakeFlowGroup make_group) {
  auto service = std::make_unique<PerFlowService>(context, std::move(make_group));
  RETURN_IF_ERROR(service->Apply(context.config));
  return service;
}

}  // namespace oncelog::stage
