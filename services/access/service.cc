#include "access/service.h"

#include "access/disk_intake.h"
#include "access/follow_api.h"
#include "access/policy_feed.h"
#include "access/relay.h"
#include "base/logging.h"
#include "base/sleep.h"
#include "config/follow_token.h"
#include "front/front.h"
#include "metrics/metrics.h"
#include "stage/task_runner.h"
#include "topology/topology.h"

namespace oncelog::access {
namespace {

constexpr Duration kAnswerWithin = 7s;  // SDKs give up on a request after ten.

Path FolderOf(const config::Config& config) { return Path(config.data_dir) / "access"; }

class AccessService final : public runtime::Service {
 public:
  AccessService(const runtime::Context& context, std::unique_ptr<wal::DiskLog> log)
      : context_(context),
        log_(std::move(log)),
        intake_(*log_, context.config.access.ack, context.clock, context.health) {}
  AccessService(const AccessService&) = delete;
  AccessService& operator=(const AccessService&) = delete;
  ~AccessService() override { Stop(SteadyTime()); }

  absl::Status Start() {
    if (const absl::Status removed = context_.files.Remove(shipped_mark_); !absl::IsNotFound(removed)) {
      RETURN_IF_ERROR(removed);
      RETURN_IF_ERROR(context_.files.SyncFolder(shipped_mark_.parent_path()));
    }
    front::Guest guest;
    if (const auto token = config::FollowToken(context_.config, context_.standalone)) guest = FollowApiGuest(*token);
    ASSIGN_OR_RETURN(front_, front::Front::Start(context_.config, intake_, std::move(guest)));
    policy_feed_.emplace(context_, *front_);
    StartRelay();
    watch_ = std::jthread([this](const std::stop_token& stop) { KeepWatch(stop); });
    logging::Info("access started", {{"node", log_->node()}});
    return absl::OkStatus();
  }

  void Reload(const config::Config& config) override {
    front_->Reload(config);
    if (!follow_api_) return;
    // A listener cannot drop a service, so one that is no longer to be served takes a token that nobody else has.
    follow_api_->SetToken(config::FollowToken(config, context_.standalone).value_or(config::OwnFollowToken()));
  }

  // Whatever else ails the relay, events are safe in the disk log, so access keeps taking them.
  absl::Status Fault() const override { return relay_->CheckPulse(); }

  void Drain(SteadyTime deadline) override { Stop(deadline); }

 private:
  front::Guest FollowApiGuest(const std::string& token) {
    follow_api_ = FollowApi::Make(*log_, context_.config.access.feed.followers, token);
    return {.service = &follow_api_->service(), .end_calls = [this] {
              intake_.AwaitIdle();
              follow_api_->Close();
            }};
  }

  void StartRelay() {
    const auto make_relay = [this] { return MakeRelay(context_.config, intake_); };
    relay_ = stage::RunTask(context_, {.name = topology::RelayTask(log_->node()),
                                       .make_stage = make_relay,
                                       .place = stage::Place::kFirst,
                                       .streams = topology::SharedStreams(context_.config.fanout)});
  }

  void StopRelay(SteadyTime deadline) {
    relay_->Stop(deadline);
    relay_.reset();
  }

  // A task that is stopping gives up at its first error, but this disk may never be started again.
  void ShipWhatIsLeft(SteadyTime deadline) {
    const auto worth_waiting = [&] { return log_->unshipped_bytes() > 0 && context_.clock.Steady() < deadline; };
    if (!worth_waiting()) return;
    logging::Warn("waiting to ship the rest of the disk log");
    StartRelay();
    while (worth_waiting()) std::this_thread::sleep_for(50ms);
    StopRelay(deadline);
  }

  // A node that never reached Kafka is still retired there from its last stop, so only its disk can tell.
  void MarkIfShipped() {
    if (const std::uint64_t bytes = log_->unshipped_bytes(); bytes > 0) {
      logging::Error("the disk log is not all shipped; keep this disk", {{"bytes", std::to_string(bytes)}});
    } else if (const absl::Status marked = context_.files.ReplaceDurably(shipped_mark_, ""); !marked.ok()) {
      logging::Warn("cannot mark the disk log as shipped", {{"error", marked.message()}});
    }
  }

  void Stop(SteadyTime deadline) {
    if (!relay_) return;
    front_->Drain(deadline);
    intake_.AwaitIdle();
    StopRelay(deadline);
    ShipWhatIsLeft(deadline);
    MarkIfShipped();
    intake_.held_answers().RefuseOlderThan(SteadyTime::max());
  }

  // Apart from the relay, which may be stuck just when this matters.
  void KeepWatch(const std::stop_token& stop) {
    metrics::GetGauge("disk_log_cap_bytes", "Unshipped bytes at which access refuses events")
        .Set(static_cast<double>(context_.config.access.disk_cap));
    metrics::Gauge& unshipped = metrics::GetGauge("disk_log_unshipped_bytes", "Accepted, and not yet in the log");
    metrics::Gauge& kept = metrics::GetGauge("disk_log_kept_bytes", "Shipped, and kept for followers");
    do {
      kept.Set(static_cast<double>(log_->segments().kept_bytes()));
      intake_.held_answers().RefuseOlderThan(context_.clock.Steady() - kAnswerWithin);
      policy_feed_->Refresh();
      unshipped.Set(static_cast<double>(log_->unshipped_bytes()));
    } while (Sleep(250ms, stop));
  }

  const runtime::Context& context_;
  const Path shipped_mark_ = FolderOf(context_.config) / "shipped";
  std::unique_ptr<wal::DiskLog> log_;
  DiskIntake intake_;
  std::unique_ptr<FollowApi> follow_api_;
  std::unique_ptr<front::Front> front_;
  std::optional<PolicyFeed> policy_feed_;
  std::unique_ptr<stage::Worker> relay_;
  std::jthread watch_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<runtime::Service>> Start(const runtime::Context& context) {
  const config::Access& access = context.config.access;
  const bool followed = config::FollowToken(context.config, context.standalone).has_value();
  ASSIGN_OR_RETURN(auto log, wal::DiskLog::Open(context.files, {.folder = FolderOf(context.config),
                                                                .unshipped_bytes_max = access.disk_cap,
                                                                .kept_bytes_max = followed ? access.feed.keep : 0}));
  auto service = std::make_unique<AccessService>(context, std::move(log));
  RETURN_IF_ERROR(service->Start());
  return service;
}

}  // namespace oncelog::access
