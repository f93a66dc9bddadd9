#include "strategy/service.h"

#include <algorithm>
#include <thread>

#include "base/logging.h"
#include "base/sleep.h"
#include "config/address.h"
#include "config/follow_token.h"
#include "metrics/metrics.h"
#include "strategy/api.h"
#include "strategy/pusher.h"
#include "strategy/roster.h"

namespace oncelog::strategy {
namespace {

constexpr Duration kTick = 100ms;

// `strategy.follow`, with what it leaves out taken from the file's own `access` section.
absl::StatusOr<config::Follow> FollowSettings(const config::Config& config, bool standalone) {
  config::Follow follow = config.strategy.follow;
  if (follow.dialing.token.empty()) follow.dialing.token = config.access.feed.token;
  if (follow.dialing.token.empty() && standalone) follow.dialing.token = config::OwnFollowToken();
  if (!follow.nodes.empty()) return follow;
  if (!config::FollowToken(config, standalone)) {
    return absl::FailedPreconditionError(
        "there is nothing to follow: list strategy.follow.nodes, or set access.grpc and access.feed.token");
  }
  const config::Address own = *config::Address::Parse(config.access.grpc);
  follow.nodes = {own.Dialable()};
  if (!config.access.tls.certificate.empty() && !follow.dialing.tls) {
    follow.dialing.tls = true;
    follow.dialing.any_certificate = own.loopback() || own.wildcard();  // Its certificate names the public host.
  }
  return follow;
}

class StrategyService final : public runtime::Service {
 public:
  explicit StrategyService(const runtime::Context& context)
      : context_(context), hub_(context.clock, context.config.strategy.buffer) {}

  absl::Status Start() {
    const config::Strategy& settings = context_.config.strategy;
    ASSIGN_OR_RETURN(follow_, FollowSettings(context_.config, context_.standalone));
    RETURN_IF_ERROR(StartPushes(settings.push));
    if (!settings.grpc.empty()) {
      ASSIGN_OR_RETURN(api_, Api::Start(settings, hub_));
    }
    tender_ = std::jthread([this](const std::stop_token& stop) { TendNodes(stop); });
    return absl::OkStatus();
  }

  void Reload(const config::Config& config) override {
    if (api_) api_->SetTokens(config.strategy.tokens);
    const absl::StatusOr<config::Follow> follow = FollowSettings(config, context_.standalone);
    if (follow.ok()) {
      const std::scoped_lock lock(mutex_);
      follow_ = *follow;
    }
    for (const absl::Status& status : {follow.status(), StartPushes(config.strategy.push)}) {
      if (!status.ok()) logging::Error("strategy cannot apply a setting", {{"error", status.message()}});
    }
  }

  void Drain(SteadyTime /*deadline*/) override {
    api_.reset();
    pushers_.clear();
    tender_ = {};
  }

 private:
  absl::Status StartPushes(const std::vector<config::Push>& pushes) {
    std::erase_if(pushers_,
                  [&](const auto& entry) { return !std::ranges::contains(pushes, entry.second->settings()); });
    absl::Status outcome;
    for (const config::Push& push : pushes) {
      if (!pushers_.contains(push.name)) outcome.Update(StartPush(push));
    }
    return outcome;
  }

  absl::Status StartPush(const config::Push& push) {
    const Path folder = Path(context_.config.data_dir) / "strategy";
    if (!folder_lock_) {
      RETURN_IF_ERROR(context_.files.MakeFolder(folder));
      ASSIGN_OR_RETURN(folder_lock_, context_.files.LockFolder(folder));
    }
    ASSIGN_OR_RETURN(auto pusher, Pusher::Start(push, hub_, context_.files, folder / (push.name + ".cursor")));
    pushers_.emplace(push.name, std::move(pusher));
    return absl::OkStatus();
  }

  void TendNodes(const std::stop_token& stop) {
    // Beside the exact path, the feed's troubles must not get the process restarted.
    metrics::Health unreported;
    // Subscribers lose nothing by connecting before the nodes are found, so readiness does not wait for them.
    metrics::Health::Probe probe(context_.standalone ? unreported : context_.health, "strategy",
                                 {.needed_for_ready = false});
    metrics::Gauge& followed = metrics::GetGauge("strategy_nodes", "Access nodes that are being followed");
    Roster roster(ResolveHost, [this](const std::string& address, const config::Dialing& dialing) {
      return Link::Start(address, dialing, hub_);
    });
    SteadyTime refresh_at;
    do {
      std::unique_lock lock(mutex_);
      const config::Follow follow = follow_;
      lock.unlock();
      if (context_.clock.Steady() >= refresh_at) {
        roster.Refresh(follow);
        refresh_at = context_.clock.Steady() + follow.refresh;
      }
      hub_.Sweep(follow.patience);
      followed.Set(static_cast<double>(hub_.attached()));
      if (followed.Value() > 0) {
        probe.Working();
      } else {
        probe.Failing("no access node can be followed");
      }
    } while (Sleep(kTick, stop));
  }

  const runtime::Context& context_;
  Hub hub_;
  std::mutex mutex_;
  config::Follow follow_;
  std::unique_ptr<File> folder_lock_;
  std::map<std::string, std::unique_ptr<Pusher>> pushers_;
  std::unique_ptr<Api> api_;
  std::jthread tender_;
};

// What `standalone` runs for a file without a `strategy` section.
class Absent final : public runtime::Service {
  void Drain(SteadyTime /*deadline*/) override {}
};

}  // namespace

absl::StatusOr<std::unique_ptr<runtime::Service>> Start(const runtime::Context& context) {
  if (context.standalone && !context.config.strategy.configured) return std::make_unique<Absent>();
  auto service = std::make_unique<StrategyService>(context);
  RETURN_IF_ERROR(service->Start());
  return service;
}

}  // namespace oncelog::strategy
