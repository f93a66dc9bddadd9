#include "fanout/service.h"

#include "fanout/audit_watch.h"
#include "fanout/fanout.h"
#include "stage/task_group.h"
#include "topology/topology.h"

namespace oncelog::fanout {
namespace {

stage::GroupSpec GroupFor(const config::Fanout& config) {
  return {.name = "fanout",
          .streams = topology::SharedStreams(config),
          .stream = topology::kIngest,
          .make_task = [&config](int partition) -> stage::TaskSpec {
            return {.name = topology::FanoutTask(partition),
                    .make_stage = [&config, partition] { return MakeFanout(config, partition); }};
          }};
}

class FanoutService final : public runtime::Service {
 public:
  explicit FanoutService(const runtime::Context& context)
      : group_(std::in_place, context, GroupFor(context.config.fanout)), audit_(context) {}

  void Reload(const config::Config& config) override { audit_.Reload(config); }

  absl::Status Fault() const override {
    RETURN_IF_ERROR(group_->CheckPulse());
    return group_->fault();
  }

  void Drain(SteadyTime deadline) override {
    audit_.Stop();
    group_->Stop(deadline);
    group_.reset();
  }

 private:
  std::optional<stage::TaskGroup> group_;
  AuditWatch audit_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<runtime::Service>> Start(const runtime::Context& context) {
  return std::make_unique<FanoutService>(context);
}

}  // namespace oncelog::fanout
