#include "monitor/service.h"

#include <atomic>
#include <mutex>

#include "base/logging.h"
#include "base/sleep.h"
#include "monitor/monitor.h"
#include "stage/task_group.h"
#include "topology/topology.h"

namespace oncelog::monitor {
namespace {

constexpr Duration kTurn = 100ms;
constexpr Duration kPatience = 60s;

class Service final : public runtime::Service {
 public:
  Service(const runtime::Context& context, std::shared_ptr<const Rules> rules)
      : context_(context),
        rules_(std::move(rules)),
        monitor_(context, [this] { return rules_.load(); }),
        worker_(context.standalone ? unreported_ : context.health, "monitor", {.patience = kPatience},
                [this](stage::Worker& worker) { return Run(worker); }) {}

  void Reload(const config::Config& config) override {
    if (auto rules = Rules::Of(config); rules.ok()) {
      rules_ = *std::move(rules);
    } else {
      logging::Error("the monitor keeps its old rules", {{"error", rules.status().message()}});
    }
  }

  // The thread ends beside the drain of the other services.
  void Drain(SteadyTime deadline) override { worker_.Stop(deadline); }

 private:
  absl::Status Join() {
    RETURN_IF_ERROR(context_.log.Ensure(topology::SharedStreams(context_.config.fanout)));
    ASSIGN_OR_RETURN(membership_, context_.log.Join("monitor", topology::kIngest, [this](const std::set<int>& owned) {
      const std::scoped_lock lock(mutex_);
      assignment_ = owned;
    }));
    return absl::OkStatus();
  }

  std::optional<std::set<int>> Assignment() {
    const std::scoped_lock lock(mutex_);
    return assignment_;
  }

  absl::Status Run(stage::Worker& worker) {
    if (!membership_) RETURN_IF_ERROR(Join());
    for (bool was_spare = false; !worker.stop_token().stop_requested();) {
      const std::optional<std::set<int>> assignment = Assignment();
      if (assignment) RETURN_IF_ERROR(monitor_.Assign(*assignment));
      const bool is_spare = assignment && assignment->empty();
      if (is_spare && !was_spare) RETURN_IF_ERROR(stage::ConfirmSpare(context_.log, topology::kIngest));
      was_spare = is_spare;
      if (monitor_.idle()) {
        Sleep(kTurn, worker.stop_token());
      } else {
        RETURN_IF_ERROR(monitor_.Turn(kTurn));
      }
      if (assignment) worker.Working();
    }
    monitor_.Finish();
    return absl::OkStatus();
  }

  const runtime::Context& context_;
  std::atomic<std::shared_ptr<const Rules>> rules_;
  // Beside the exact path, the monitor's troubles must not make the process unready or get it restarted.
  metrics::Health unreported_;
  std::mutex mutex_;
  std::optional<std::set<int>> assignment_;
  std::unique_ptr<stream::Membership> membership_;
  Monitor monitor_;
  stage::Worker worker_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<runtime::Service>> Start(const runtime::Context& context) {
  ASSIGN_OR_RETURN(auto rules, Rules::Of(context.config));
  return std::make_unique<Service>(context, std::move(rules));
}

}  // namespace oncelog::monitor
