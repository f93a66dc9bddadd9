#include "strategy/link.h"

#include <thread>

#include "base/logging.h"
#include "base/sleep.h"
#include "event/entry.h"
#include "metrics/metrics.h"
#include "oncelog/v1/follow.grpc.pb.h"
#include "rpc/status.h"
#include "strategy/dialer.h"

namespace oncelog::strategy {
namespace {

constexpr Duration kRetryPause = 100ms;
constexpr Duration kRetryPauseMax = 1s;
constexpr Duration kReplayPause = 5ms;
constexpr Duration kReadTimeout = 30s;

wal::Position PositionOf(const v1::FollowResponse& response) {
  return {.segment = response.position().segment(), .offset = response.position().offset()};
}

Stretch TakeStretch(v1::FollowResponse& response) {
  Stretch stretch{.to = PositionOf(response), .skipped = response.skipped()};
  for (v1::FollowResponse::Record& record : *response.mutable_records()) {
    stretch.records.push_back({.entries = std::move(*record.mutable_entries()), .end = record.end()});
  }
  return stretch;
}

v1::FollowRequest RequestFrom(const std::string& node, const Node::Start& start) {
  v1::FollowRequest request;
  request.set_node(node);
  if (const auto* position = std::get_if<wal::Position>(&start)) {
    request.mutable_after()->set_segment(position->segment);
    request.mutable_after()->set_offset(position->offset);
  } else {
    request.set_since(ToMicros(std::get<WallTime>(start)));
  }
  return request;
}

void ObserveDelay(const Stretch& stretch) {
  static metrics::Histogram& delay =
      metrics::GetSeconds("strategy_delay_seconds", "From an event's receivedAt until strategy has read it");
  std::string_view entries = stretch.records.empty() ? std::string_view() : stretch.records.front().entries;
  if (event::Entry entry; event::TakeEntry(entries, entry)) {
    delay.Observe(ToSeconds(Clock::System().Now() - entry.received_at));
  }
}

class GrpcLink final : public Link {
 public:
  GrpcLink(std::string address, config::Dialing dialing, Hub& hub)
      : address_(std::move(address)),
        dialing_(std::move(dialing)),
        hub_(hub),
        thread_([this](const std::stop_token& stop) { KeepFollowing(stop); }) {}

  bool connected() const override { return connected_; }

 private:
  void KeepFollowing(const std::stop_token& stop) {
    absl::StatusCode reported = absl::StatusCode::kOk;
    for (Duration pause = kRetryPause;; pause = std::min(2 * pause, kRetryPauseMax)) {
      const absl::Status status = FollowUntilItEnds(stop);
      if (connected_.exchange(false)) {
        pause = kRetryPause;
        // A node that has said goodbye is expected to be away.
        reported = status.ok() ? absl::StatusCode::kUnavailable : absl::StatusCode::kOk;
      }
      if (!status.ok() && !stop.stop_requested() && std::exchange(reported, status.code()) != status.code()) {
        logging::Warn("cannot follow an access node", {{"address", address_}, {"error", Explained(status)}});
      }
      if (!Sleep(pause, stop)) return;
    }
  }

  static std::string_view Explained(const absl::Status& status) {
    return absl::IsUnimplemented(status) ? "it serves no followers; set its access.feed.token" : status.message();
  }

  absl::Status FollowUntilItEnds(const std::stop_token& stop) {
    ASSIGN_OR_RETURN(const auto channel, Dial(address_, dialing_));
    stub_ = v1::DiskLog::NewStub(channel);
    ASSIGN_OR_RETURN(const v1::FollowResponse greeting, ReadOnce({}, stop));
    const auto key = static_cast<NodeKey>(StableHash(greeting.node()));
    // A node first starts past what the greeting holds; subscribers get that by replay.
    const std::shared_ptr<Node> node = hub_.Attach(key, PositionOf(greeting));
    if (!node) return absl::OkStatus();  // It has a second address.
    connected_ = true;
    logging::Info("following an access node", {{"address", address_}, {"node", greeting.node()}});

    std::jthread replays([&](const std::stop_token& ended) { KeepReplaying(*node, greeting.node(), ended); });
    bool complete = false;
    absl::Status status = Call(RequestFrom(greeting.node(), node->position()), stop, [&](auto& response) {
      Stretch stretch = TakeStretch(response);
      ObserveDelay(stretch);
      node->Publish(std::move(stretch));
      complete = response.closing();
    });
    replays = {};
    hub_.Detach(key, complete);
    return status;
  }

  void KeepReplaying(Node& node, const std::string& name, const std::stop_token& stop) {
    const Node::Read read = [&](const Node::Start& start) -> absl::StatusOr<Stretch> {
      ASSIGN_OR_RETURN(v1::FollowResponse response, ReadOnce(RequestFrom(name, start), stop));
      return TakeStretch(response);
    };
    for (bool failing = false; node.AwaitLaggard(stop), !stop.stop_requested();) {
      const absl::StatusOr<bool> moved = node.Replay(read);
      if (!std::exchange(failing, !moved.ok()) && failing && !stop.stop_requested()) {
        logging::Warn("cannot replay from an access node", {{"node", name}, {"error", moved.status().message()}});
      }
      if (!moved.value_or(false)) Sleep(moved.ok() ? kReplayPause : kRetryPause, stop);
    }
  }

  absl::StatusOr<v1::FollowResponse> ReadOnce(v1::FollowRequest request, const std::stop_token& stop) {
    request.set_once(true);
    absl::StatusOr<v1::FollowResponse> result = absl::UnavailableError("the node sent nothing");
    RETURN_IF_ERROR(Call(request, stop, [&result](v1::FollowResponse& response) { result = std::move(response); }));
    return result;
  }

  absl::Status Call(const v1::FollowRequest& request, const std::stop_token& stop,
                    const std::function<void(v1::FollowResponse&)>& on_response) {
    grpc::ClientContext call;
    Authorize(call, dialing_);
    if (request.once()) call.set_deadline(std::chrono::system_clock::now() + kReadTimeout);
    const std::stop_callback cancel(stop, [&call] { call.TryCancel(); });
    const auto reader = stub_->Follow(&call, request);
    for (v1::FollowResponse response; reader->Read(&response);) on_response(response);
    return rpc::FromGrpc(reader->Finish());
  }

  const std::string address_;
  const config::Dialing dialing_;
  Hub& hub_;
  std::unique_ptr<v1::DiskLog::Stub> stub_;
  std::atomic<bool> connected_ = false;
  std::jthread thread_;
};

}  // namespace

std::unique_ptr<Link> Link::Start(std::string address, config::Dialing dialing, Hub& hub) {
  return std::make_unique<GrpcLink>(std::move(address), std::move(dialing), hub);
}

}  // namespace oncelog::strategy
