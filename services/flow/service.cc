#include "flow/service.h"

#include <algorithm>

#include "flow/flow.h"
#include "flow/joiner.h"
#include "flow/webhook.h"
#include "stage/per_flow_service.h"
#include "topology/topology.h"

namespace oncelog::flow {
namespace {

using Part = steps::Plan::Part;

class FlowService final : public runtime::Service {
 public:
  explicit FlowService(const runtime::Context& context)
      : context_(context), fanout_(context.config.fanout), checkers_(catalog::Checkers::Start(context)) {}

  absl::Status Start() {
    FitCachesTo(context_.config);
    ASSIGN_OR_RETURN(flows_,
                     stage::StartPerFlow(context_, [this](const auto& flow, const auto&) { return GroupsOf(flow); }));
    SweepJoinCaches(context_.config);
    return absl::OkStatus();
  }

  void Reload(const config::Config& config) override {
    checkers_->Reload(config);
    FitCachesTo(config);
    flows_->Reload(config);
    SweepJoinCaches(config);
  }
  absl::Status Fault() const override { return flows_->Fault(); }
  void Drain(SteadyTime deadline) override { flows_->Drain(deadline); }

 private:
  using MakeStageFor = std::function<std::unique_ptr<stage::Stage>(int partition)>;

  // A few flows gain nothing by sharing.
  void FitCachesTo(const config::Config& config) {
    const std::size_t flows = context_.only_flows.empty() ? config.flows.size() : context_.only_flows.size();
    const std::size_t bytes = flows < 4 ? 0 : std::min(flows * 4 * kMiB, 128 * kMiB);
    frames_.KeepAtMost(bytes);
    if (tail_) tail_->KeepAtMost(bytes);
  }

  // A flow that comes back rebuilds its own.
  void SweepJoinCaches(const config::Config& config) const {
    for (const std::string& flow : context_.files.List(join_caches_).value_or(std::vector<std::string>())) {
      std::error_code tried_again_later;
      if (!std::ranges::contains(config.flows, flow, &config::Flow::name))
        std::filesystem::remove_all(join_caches_ / flow, tried_again_later);
    }
  }

  // Every stream that fanout writes has as many partitions as the system pool.
  static stage::GroupSpec Group(std::string_view stage, const config::Flow& flow,
                                std::string (*name_task)(std::string_view, int), const MakeStageFor& make_stage,
                                stream::SharedTail* tail = nullptr) {
    const auto make_task = [name_task, make_stage, tail, name = flow.name](int partition) -> stage::TaskSpec {
      return {.name = name_task(name, partition), .make_stage = std::bind_front(make_stage, partition), .tail = tail};
    };
    return {.name = std::string(stage) + "." + flow.name, .stream = topology::kSystemPool, .make_task = make_task};
  }

  absl::StatusOr<std::vector<stage::GroupSpec>> GroupsOf(const config::Flow& flow) {
    const absl::StatusOr<std::shared_ptr<steps::Plan>> loaded = steps::Plan::Load(flow);
    RETURN_IF_ERROR(While("flow " + flow.name, loaded.status()));
    const std::shared_ptr<steps::Plan>& plan = *loaded;
    // What comes from another flow's queue was checked there.
    const bool is_checked = flow.from.empty() && flow.name != topology::kSystemFlow;
    const auto make_flow = [this, flow, plan, is_checked](int partition) {
      return MakeFlow(fanout_, flow, partition,
                      {.checker = is_checked ? checkers_->Make() : nullptr,
                       .chain = plan->MakeChain(Part::kBeforeJoin),
                       .frames = &frames_});
    };
    std::vector groups = {
        Group("flow", flow, topology::FlowTask, make_flow, flow.from.empty() ? tail_.get() : nullptr)};
    if (flow.join) {
      groups.push_back(Group("join", flow, topology::JoinTask, [this, flow, plan](int partition) {
        const Path folder = join_caches_ / flow.name / std::to_string(partition);
        return MakeJoiner(fanout_, flow, partition, folder, plan->MakeChain(Part::kFromJoin));
      }));
    }
    if (flow.webhook) {
      groups.push_back(Group("webhook", flow, topology::WebhookTask,
                             [this, flow](int partition) { return MakeWebhook(flow, partition, fanout_.partitions); }));
    }
    return groups;
  }

  const runtime::Context& context_;
  const config::Fanout& fanout_;
  const Path join_caches_ = Path(context_.config.data_dir) / "join";
  FrameCache frames_;
  // On the embedded log all readers share what they read anyway.
  const std::unique_ptr<stream::SharedTail> tail_ =
      context_.config.kafka ? stream::SharedTail::Start(context_.log) : nullptr;
  std::unique_ptr<catalog::Checkers> checkers_;
  std::unique_ptr<runtime::Service> flows_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<runtime::Service>> Start(const runtime::Context& context) {
  auto service = std::make_unique<FlowService>(context);
  RETURN_IF_ERROR(service->Start());
  return service;
}

}  // namespace oncelog::flow
