#include "strategy/pusher.h"

#include <thread>

#include "base/logging.h"
#include "base/sleep.h"
#include "metrics/metrics.h"
#include "oncelog/v1/strategy.grpc.pb.h"
#include "rpc/status.h"
#include "strategy/breaker.h"
#include "strategy/dialer.h"
#include "strategy/fill.h"

namespace oncelog::strategy {
namespace {

constexpr Duration kSaveEvery = 1s;

// Whether the service has refused these very events, so that sending them again is of no use.
bool IsFinal(const absl::Status& status) { return absl::IsInvalidArgument(status); }

class GrpcPusher final : public Pusher {
 public:
  GrpcPusher(config::Push settings, Hub& hub, FileSystem& files, Path cursor_file)
      : settings_(std::move(settings)), hub_(hub), files_(files), cursor_file_(std::move(cursor_file)) {}
  GrpcPusher(const GrpcPusher&) = delete;
  GrpcPusher& operator=(const GrpcPusher&) = delete;

  ~GrpcPusher() override {
    if (!subscription_) return;
    subscription_->End(absl::CancelledError());
    thread_ = {};
    hub_.Unsubscribe(*subscription_);
    breaker_open_.Set(0);
  }

  absl::Status Begin() {
    ASSIGN_OR_RETURN(const auto channel, Dial(settings_.address, settings_.dialing));
    stub_ = v1::EventSink::NewStub(channel);
    const absl::StatusOr<std::string> saved = files_.ReadWhole(cursor_file_);
    if (!absl::IsNotFound(saved.status())) RETURN_IF_ERROR(saved.status());
    saved_ = saved.value_or("");
    if (saved.ok() && !FeedCursor::Parse(saved_).ok()) {
      logging::Error("a push's cursor is damaged, so it starts from now", {{"file", cursor_file_.native()}});
      untold_.Note(GapReason::kExpired, std::nullopt);
      saved_.clear();
    }
    ASSIGN_OR_RETURN(subscription_,
                     hub_.Subscribe({.selection = settings_.selection, .where = settings_.where}, saved_));
    ASSIGN_OR_RETURN(const Delivery start, subscription_->Take(0us, 0));
    untold_.Include(start.gaps);
    reached_ = untold_.empty() ? start.cursor : saved_;
    RETURN_IF_ERROR(Save());
    thread_ = std::jthread([this](const std::stop_token& stop) { KeepPushing(stop); });
    return absl::OkStatus();
  }

  const config::Push& settings() const override { return settings_; }

 private:
  void KeepPushing(const std::stop_token& stop) {
    SteadyTime saved_at = Clock::System().Steady();
    for (bool running = true; running;) {
      running = Sleep(breaker_.Wait(), stop) && PushNext(stop);
      if (running && Clock::System().Steady() < saved_at + kSaveEvery) continue;
      if (const absl::Status status = Save(); !status.ok()) {
        logging::Warn("cannot save a push's cursor", {{"push", settings_.name}, {"error", status.message()}});
      }
      saved_at = Clock::System().Steady();
    }
  }

  // False once the subscription has ended.
  bool PushNext(const std::stop_token& stop) {
    const absl::StatusOr<Delivery> delivery = subscription_->Take(kSaveEvery, settings_.batch);
    if (!delivery.ok()) return false;
    untold_.Include(delivery->gaps);
    if (!delivery->events.empty() || !untold_.empty()) {
      v1::DeliverRequest request;
      request.set_push(settings_.name);
      Fill(request, delivery->events, untold_);
      if (!CallWithRetries(request, stop)) {
        if (stop.stop_requested()) return false;
        if (!delivery->events.empty()) untold_.Note(GapReason::kUndelivered, delivery->events.size());
        return true;
      }
      untold_ = {};
      pushed_.Increment(static_cast<double>(delivery->events.size()));
    }
    // Never past a gap that is untold, so that a restart cannot hide one.
    reached_ = delivery->cursor;
    return true;
  }

  bool CallWithRetries(const v1::DeliverRequest& request, const std::stop_token& stop) {
    for (int attempt = 1;; ++attempt) {
      const absl::Status status = Call(request, stop);
      if (!status.ok() && stop.stop_requested()) return false;
      Record(status);
      if (status.ok()) return true;
      if (attempt == settings_.attempts || IsFinal(status)) {
        // An open breaker has said so already.
        if (!breaker_.open())
          logging::Warn("a push is given up", {{"push", settings_.name}, {"error", status.message()}});
        return false;
      }
      if (!Sleep(breaker_.Wait(), stop)) return false;
    }
  }

  absl::Status Call(const v1::DeliverRequest& request, const std::stop_token& stop) {
    grpc::ClientContext call;
    Authorize(call, settings_.dialing);
    call.set_deadline(std::chrono::system_clock::now() + settings_.timeout);
    const std::stop_callback cancel(stop, [&call] { call.TryCancel(); });
    v1::DeliverResponse response;
    return rpc::FromGrpc(stub_->Deliver(&call, request, &response));
  }

  void Record(const absl::Status& status) {
    metrics::GetCounter("strategy_push_calls_total", "Calls to downstream services",
                        {{"push", settings_.name}, {"code", absl::StatusCodeToString(status.code())}})
        .Increment();
    const bool was_open = breaker_.open();
    breaker_.Record(status.ok());
    breaker_open_.Set(breaker_.open() ? 1 : 0);
    if (breaker_.open() && !was_open) {
      logging::Warn("a push's circuit breaker has opened", {{"push", settings_.name}, {"error", status.message()}});
    } else if (was_open && !breaker_.open()) {
      logging::Info("a push's circuit breaker has closed", {{"push", settings_.name}});
    }
  }

  absl::Status Save() {
    if (reached_ == saved_) return absl::OkStatus();
    RETURN_IF_ERROR(files_.ReplaceDurably(cursor_file_, reached_));
    saved_ = reached_;
    return absl::OkStatus();
  }

  const config::Push settings_;
  Hub& hub_;
  FileSystem& files_;
  const Path cursor_file_;
  std::unique_ptr<v1::EventSink::Stub> stub_;
  std::shared_ptr<Subscription> subscription_;
  Breaker breaker_{settings_.breaker_failures, settings_.breaker_pause};
  Gaps untold_;
  std::string reached_;
  std::string saved_;
  metrics::Counter& pushed_ = metrics::GetCounter("strategy_push_events_total", "Events that a downstream service took",
                                                  {{"push", settings_.name}});
  metrics::Gauge& breaker_open_ = metrics::GetGauge(
      "strategy_push_breaker_open", "1 while a push's circuit breaker is open", {{"push", settings_.name}});
  std::jthread thread_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Pusher>> Pusher::Start(const config::Push& settings, Hub& hub, FileSystem& files,
                                                      Path cursor_file) {
  auto pusher = std::make_unique<GrpcPusher>(settings, hub, files, std::move(cursor_file));
  RETURN_IF_ERROR(While("push " + settings.name, pusher->Begin()));
  return pusher;
}

}  // namespace oncelog::strategy
