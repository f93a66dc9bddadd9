#include "access/follow_api.h"

#include <ranges>
#include <set>
#include <thread>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "access/disk_intake.h"
#include "base/bytes.h"
#include "event/entry.h"
#include "metrics/metrics.h"
#include "oncelog/v1/follow.grpc.pb.h"
#include "rpc/bearer.h"
#include "rpc/status.h"

namespace oncelog::access {
namespace {

constexpr Duration kPoll = 100ms;
constexpr Duration kHeartbeat = 1s;
constexpr Duration kTimeToFinish = 500ms;
// Each message costs every subscriber a write, so under load the syncs of this long share one.
constexpr Duration kPace = 1ms;
constexpr std::size_t kBacklogBytes = wal::kReadBytes / 2;  // A follower that gets as much is catching up.
// Requests reach the log in the order of their times, give or take this.
constexpr Duration kDisorder = 1s;

WallTime ReceivedAt(std::string_view payload) {
  std::string_view entries = Request::Parse(payload).entries;
  event::Entry entry;
  if (!event::TakeEntry(entries, entry)) Die("a record of the disk log holds a broken entry");
  return entry.received_at;
}

// The start of the last segment that begins before `time`, or else of the log.
wal::Position SegmentBefore(const wal::DiskLog& log, WallTime time) {
  const std::vector<wal::Position> starts = log.segments().Starts();
  for (const wal::Position start : std::views::reverse(starts)) {
    wal::Cursor cursor = log.Follow(start);
    const auto payloads = cursor.Next(0us);
    if (payloads.ok() && !payloads->empty() && ReceivedAt(payloads->front()) + kDisorder < time) return start;
  }
  return {};
}

// Turns one call's stretch of the log into responses.
class Reading {
 public:
  Reading(const wal::DiskLog& log, const v1::FollowRequest& request) : cursor_(log.Follow(StartOf(log, request))) {
    if (request.has_since()) since_ = FromMicros(request.since());
  }

  bool AtEnd() const { return cursor_.AtEnd(); }

  absl::Status Fill(v1::FollowResponse& response, Duration wait) {
    do {
      ASSIGN_OR_RETURN(const auto payloads, cursor_.Next(wait));
      if (cursor_.TakeSkipped()) response.set_skipped(true);
      for (const auto [payload, end] : std::views::zip(payloads, cursor_.ends())) Add(payload, end, response);
    } while (since_ && !cursor_.AtEnd());
    response.mutable_position()->set_segment(cursor_.position().segment);
    response.mutable_position()->set_offset(cursor_.position().offset);
    return absl::OkStatus();
  }

 private:
  static wal::Position StartOf(const wal::DiskLog& log, const v1::FollowRequest& request) {
    if (request.has_after()) return {.segment = request.after().segment(), .offset = request.after().offset()};
    return request.has_since() ? SegmentBefore(log, FromMicros(request.since())) : log.segments().End();
  }

  void Add(std::string_view payload, std::uint64_t end, v1::FollowResponse& response) {
    if (since_ && ReceivedAt(payload) < *since_) {
      response.set_skipped(false);  // Whatever is gone was older still.
      return;
    }
    since_.reset();
    v1::FollowResponse::Record& record = *response.add_records();
    record.set_entries(Request::Parse(payload).entries);
    record.set_end(end);
  }

  wal::Cursor cursor_;
  std::optional<WallTime> since_;  // Until a record that late is found.
};

// NOLINTNEXTLINE(misc-multiple-inheritance): the first base hides the second.
class FollowService final : public FollowApi, public v1::DiskLog::Service {
 public:
  FollowService(const wal::DiskLog& log, int followers_max, std::string token)
      : log_(log), followers_max_(followers_max), token_(std::move(token)) {}

  grpc::Service& service() override { return *this; }

  void SetToken(std::string token) override {
    const std::scoped_lock lock(mutex_);
    token_ = std::move(token);
    for (grpc::ServerContext* call : calls_) {
      if (!IsAllowed(*call)) call->TryCancel();
    }
  }

  void Close() override {
    std::unique_lock lock(mutex_);
    closing_ = true;
    left_.wait_for(lock, kTimeToFinish, [this] { return calls_.empty(); });
    for (grpc::ServerContext* call : calls_) call->TryCancel();
  }

  grpc::Status Follow(grpc::ServerContext* call, const v1::FollowRequest* request,
                      grpc::ServerWriter<v1::FollowResponse>* writer) override {
    if (const absl::Status refusal = Admit(*call, *request); !refusal.ok()) {
      refusals_.Increment();
      return rpc::ToGrpc(refusal);
    }
    const absl::Cleanup leave = [this, call] { Leave(*call); };
    return rpc::ToGrpc(Stream(*request, *writer));
  }

 private:
  // Needs `mutex_` held.
  bool IsAllowed(const grpc::ServerContext& call) const { return token_.empty() || rpc::Bears(call, token_); }

  absl::Status Admit(grpc::ServerContext& call, const v1::FollowRequest& request) {
    const std::scoped_lock lock(mutex_);
    if (!IsAllowed(call)) {
      return absl::UnauthenticatedError("Following the disk log takes access.feed.token.");
    }
    if (!request.node().empty() && request.node() != log_.node()) {
      return absl::FailedPreconditionError(absl::StrCat("This is the node ", log_.node(), "."));
    }
    if (closing_) return absl::UnavailableError("The node is stopping.");
    if (std::cmp_greater_equal(calls_.size(), followers_max_)) {
      return absl::ResourceExhaustedError(
          absl::StrCat("The node has reached access.feed.followers, ", followers_max_, "."));
    }
    calls_.insert(&call);
    followers_.Increment();
    return absl::OkStatus();
  }

  void Leave(grpc::ServerContext& call) {
    const std::scoped_lock lock(mutex_);
    calls_.erase(&call);
    followers_.Decrement();
    left_.notify_all();
  }

  absl::Status Stream(const v1::FollowRequest& request, grpc::ServerWriter<v1::FollowResponse>& writer) {
    Reading reading(log_, request);
    SteadyTime sent_at;
    for (Duration wait = 0us;; wait = kPoll) {
      v1::FollowResponse response;
      response.set_node(log_.node());
      response.set_closing(closing_ && reading.AtEnd());
      RETURN_IF_ERROR(reading.Fill(response, response.closing() ? 0us : wait));
      const SteadyTime now = Clock::System().Steady();
      const bool last = response.closing() || request.once();
      const bool has_news = last || !response.records().empty() || response.skipped();
      if (!has_news && wait > 0us && now < sent_at + kHeartbeat) continue;
      if (!writer.Write(response) || last) return absl::OkStatus();
      sent_at = now;
      if (response.ByteSizeLong() < kBacklogBytes) std::this_thread::sleep_until(sent_at + kPace);
    }
  }

  const wal::DiskLog& log_;
  const int followers_max_;
  std::mutex mutex_;
  std::string token_;
  std::condition_variable left_;
  std::set<grpc::ServerContext*> calls_;
  std::atomic<bool> closing_ = false;
  metrics::Gauge& followers_ = metrics::GetGauge("disk_log_followers", "Calls that are following the disk log");
  metrics::Counter& refusals_ =
      metrics::GetCounter("disk_log_followers_refused_total", "Calls to follow the disk log that were refused");
};

}  // namespace

std::unique_ptr<FollowApi> FollowApi::Make(const wal::DiskLog& log, int followers_max, std::string token) {
  return std::make_unique<FollowService>(log, followers_max, std::move(token));
}

}  // namespace oncelog::access
