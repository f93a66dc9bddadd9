#include "strategy/api.h"

#include <algorithm>
#include <list>
#include <thread>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "base/sleep.h"
#include "config/address.h"
#include "metrics/metrics.h"
#include "oncelog/v1/strategy.grpc.pb.h"
#include "rpc/bearer.h"
#include "rpc/server.h"
#include "rpc/status.h"
#include "strategy/fill.h"

namespace oncelog::strategy {
namespace {

constexpr int kNamesMax = 256;
constexpr int kTestsMax = 32;  // They run on the thread that serves all of a node's subscribers.
constexpr std::size_t kRequestBytesMax = 256 * kKiB;
constexpr std::size_t kEventsPerResponseMax = 4096;
constexpr Duration kIdleCheck = 250ms;
constexpr Duration kTimeToFinish = 500ms;

absl::StatusOr<Interest> InterestOf(const v1::SubscribeRequest& request, const config::FeedToken& token) {
  if (request.events_size() > kNamesMax || request.sources_size() > kNamesMax) {
    return absl::InvalidArgumentError(
        absl::StrCat("A request has at most ", kNamesMax, " events and as many sources."));
  }
  for (const std::string& source : request.sources()) {
    if (token.scope.sources.empty() || std::ranges::contains(token.scope.sources, source)) continue;
    return absl::PermissionDeniedError(absl::StrCat("The token does not cover the source ", source.substr(0, 64), "."));
  }
  for (const std::string& name : request.events()) {
    if (name.contains('*') || token.scope.WantsName(name)) continue;
    return absl::PermissionDeniedError(absl::StrCat("The token does not cover the event ", name.substr(0, 64), "."));
  }
  Interest interest{.scope = token.scope, .where = request.where(), .tests_max = kTestsMax};
  if (!request.events().empty()) interest.selection.events.assign(request.events().begin(), request.events().end());
  interest.selection.sources.assign(request.sources().begin(), request.sources().end());
  std::ranges::sort(interest.selection.events);
  std::ranges::sort(interest.selection.sources);
  // One token's holder cannot take a share of another's events.
  if (!request.group().empty()) interest.group = absl::StrCat(token.name, "/", request.group());
  return interest;
}

// NOLINTNEXTLINE(misc-multiple-inheritance): the first base hides the second.
class FeedApi final : public Api, public v1::Strategy::Service {
 public:
  FeedApi(const config::Strategy& settings, Hub& hub)
      : hub_(hub),
        calls_max_(settings.subscribers),
        loopback_(config::Address::Parse(settings.grpc)->loopback()),
        tokens_(settings.tokens) {}
  FeedApi(const FeedApi&) = delete;
  FeedApi& operator=(const FeedApi&) = delete;

  ~FeedApi() override {
    std::unique_lock lock(mutex_);
    for (const Call& call : calls_) call.subscription->End(absl::UnavailableError("The server is stopping."));
    lock.unlock();
    if (server_) server_->Drain(Clock::System().Steady() + kTimeToFinish);
  }

  absl::Status Listen(const config::Strategy& settings) {
    ASSIGN_OR_RETURN(server_, rpc::Server::Start({.address = settings.grpc,
                                                  .tls = settings.tls,
                                                  .services = {this},
                                                  .limits = {.body_bytes = kRequestBytesMax, .idle_timeout = 30s}}));
    return absl::OkStatus();
  }

  void SetTokens(const std::vector<config::FeedToken>& tokens) override {
    const std::scoped_lock lock(mutex_);
    tokens_ = tokens;
    for (const Call& call : calls_) {
      if (call.token.token.empty() ? IsOpen() : std::ranges::contains(tokens_, call.token)) continue;
      call.subscription->End(absl::UnauthenticatedError("The token has been changed or removed."));
      hub_.Unsubscribe(*call.subscription);
    }
  }

  grpc::Status Subscribe(grpc::ServerContext* context, const v1::SubscribeRequest* request,
                         grpc::ServerWriter<v1::SubscribeResponse>* writer) override {
    const absl::StatusOr<Calls::iterator> call = Admit(*context, *request);
    if (!call.ok()) {
      metrics::GetCounter("strategy_refusals_total", "Subscriptions that were refused",
                          {{"code", absl::StatusCodeToString(call.status().code())}})
          .Increment();
      return rpc::ToGrpc(call.status());
    }
    const absl::Cleanup leave = [this, &call] { Leave(*call); };
    return rpc::ToGrpc(Stream(*context, **call, *writer));
  }

 private:
  struct Call {
    config::FeedToken token;
    std::shared_ptr<Subscription> subscription;
    grpc::ServerContext* context = nullptr;
    std::optional<SteadyTime> cancel_at;  // Once the subscription has ended.
  };
  using Calls = std::list<Call>;

  bool IsOpen() const { return loopback_ && tokens_.empty(); }

  absl::StatusOr<config::FeedToken> TokenOf(const grpc::ServerContext& context) const {
    if (IsOpen()) return config::FeedToken{.scope = {.events = {"*"}}};
    for (const config::FeedToken& token : tokens_) {
      if (rpc::Bears(context, token.token)) return token;
    }
    return absl::UnauthenticatedError("Send `authorization: Bearer <token>`, with one of strategy.tokens.");
  }

  absl::StatusOr<Calls::iterator> Admit(grpc::ServerContext& context, const v1::SubscribeRequest& request) {
    const std::scoped_lock lock(mutex_);
    ASSIGN_OR_RETURN(config::FeedToken token, TokenOf(context));
    ASSIGN_OR_RETURN(Interest interest, InterestOf(request, token));
    if (calls_.size() >= calls_max_) {
      return absl::ResourceExhaustedError(
          absl::StrCat("The server has reached strategy.subscribers, ", calls_max_, "."));
    }
    ASSIGN_OR_RETURN(auto subscription, hub_.Subscribe(std::move(interest), request.cursor()));
    subscribers_.Increment();
    return calls_.insert(calls_.end(),
                         {.token = std::move(token), .subscription = std::move(subscription), .context = &context});
  }

  void Leave(Calls::iterator call) {
    hub_.Unsubscribe(*call->subscription);
    const std::scoped_lock lock(mutex_);
    calls_.erase(call);
    subscribers_.Decrement();
  }

  // A call that is blocked in Write cannot see its end. Cancelling hides the reason, so the others get time to leave.
  void CancelStuckCalls(const std::stop_token& stop) {
    while (Sleep(kIdleCheck, stop)) {
      const SteadyTime now = Clock::System().Steady();
      const std::scoped_lock lock(mutex_);
      for (Call& call : calls_) {
        if (!call.cancel_at && call.subscription->ended()) call.cancel_at = now + kTimeToFinish;
        if (call.cancel_at && now >= *call.cancel_at) call.context->TryCancel();
      }
    }
  }

  static absl::Status Stream(const grpc::ServerContext& context, const Call& call,
                             grpc::ServerWriter<v1::SubscribeResponse>& writer) {
    metrics::Counter& sent = metrics::GetCounter("strategy_events_sent_total", "Events written to subscribers",
                                                 {{"token", call.token.name}});
    std::string cursor;
    while (true) {
      const bool first = cursor.empty();
      ASSIGN_OR_RETURN(Delivery delivery, first ? call.subscription->Take(0us, 0)
                                                : call.subscription->Take(kIdleCheck, kEventsPerResponseMax));
      if (delivery.events.empty() && delivery.gaps.empty() && delivery.cursor == cursor) {
        if (context.IsCancelled()) return absl::CancelledError();
        continue;
      }
      cursor = std::move(delivery.cursor);
      v1::SubscribeResponse response;
      response.set_cursor(cursor);
      Fill(response, delivery.events, delivery.gaps);
      if (!writer.Write(response)) return absl::CancelledError();
      sent.Increment(static_cast<double>(delivery.events.size()));
    }
  }

  Hub& hub_;
  const std::size_t calls_max_;
  const bool loopback_;
  std::mutex mutex_;
  std::vector<config::FeedToken> tokens_;
  Calls calls_;
  metrics::Gauge& subscribers_ = metrics::GetGauge("strategy_subscribers", "Subscribe calls under way");
  std::unique_ptr<rpc::Server> server_;
  std::jthread canceller_{[this](const std::stop_token& stop) { CancelStuckCalls(stop); }};
};

}  // namespace

absl::StatusOr<std::unique_ptr<Api>> Api::Start(const config::Strategy& settings, Hub& hub) {
  auto service = std::make_unique<FeedApi>(settings, hub);
  RETURN_IF_ERROR(service->Listen(settings));
  return service;
}

}  // namespace oncelog::strategy
