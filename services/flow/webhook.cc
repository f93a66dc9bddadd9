#include "flow/webhook.h"

#include <algorithm>
#include <thread>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/logging.h"
#include "config/webhook.h"
#include "event/record.h"
#include "flow/inputs.h"
#include "metrics/metrics.h"
#include "post/poster.h"
#include "record/reader.h"
#include "topology/topology.h"

namespace oncelog::flow {
namespace {

constexpr std::size_t kRequestBytes = 1 * kMiB;
constexpr Duration kPauseMax = 30s;
constexpr Duration kRetryAfterMax = 10min;
// A request under way gets this long at a stop, so that a healthy endpoint sees no repeat.
constexpr Duration kGraceAtStop = 2s;

// Any other refusal is about the endpoint or its settings, and no event is to blame.
bool BlamesEvents(int code) { return code == 400 || code == 413 || code == 422; }

// Without the answer's body, which may repeat the address or a header, and so a secret.
std::string CauseOf(const post::Poster::Attempt& attempt) {
  return attempt.code == 0 ? std::string(attempt.status.message()) : absl::StrCat("status ", attempt.code);
}

class Webhook final : public stage::Stage {
 public:
  Webhook(config::Flow flow, int index, int of)
      : flow_(std::move(flow)),
        share_{.flow = flow_.name, .index = index, .of = of},
        poster_({.url = flow_.webhook->url,
                 .headers = flow_.webhook->headers,
                 .ca_file = flow_.webhook->ca_file,
                 .timeout = flow_.webhook->timeout,
                 .cancelled =
                     [this] { return !task_->KeepAlive().ok() && task_->clock().Steady() > began_ + kGraceAtStop; }}),
        posted_(metrics::GetCounter("webhook_events_total", "Events that a webhook took", {{"flow", flow_.name}})),
        rejected_(
            metrics::GetCounter("webhook_rejected_total", "Events that a webhook refused", {{"flow", flow_.name}})),
        failing_(metrics::GetGauge("webhook_failing", "1 while a webhook's request is being tried again",
                                   {{"flow", flow_.name}, {"task", topology::WebhookTask(flow_.name, index)}})) {}
  Webhook(const Webhook&) = delete;
  Webhook& operator=(const Webhook&) = delete;
  ~Webhook() override { failing_.Set(0); }

  absl::Status Start(stage::Task& task) override {
    task_ = &task;
    dead_output_ = task.AddRecordOutput({.stream = topology::kDead});
    if (share_.index == 0) RETURN_IF_ERROR(FollowReplays(task, flow_.name));
    return task.FollowQueue(share_);
  }

  absl::Status OnQueueRecord(const stage::QueueRecord& record) override {
    Take(std::string(record.json), 0);
    return absl::OkStatus();
  }

  absl::Status OnBlock(const v1::Input& /*input*/, v1::Block& block) override {
    for (const v1::Frame& frame : block.frames()) {
      if (std::ranges::none_of(block::GroupsOf(frame), &block::Group::rejected)) continue;
      ASSIGN_OR_RETURN(const auto items, unpacker_.Unpack(frame));
      for (const block::Unpacked& item : items) {
        if (!item.entry.dead()) continue;
        std::string json;
        event::AppendQueueRecord(json, item.entry);
        Take(std::move(json), item.entry.attempt);
      }
    }
    return absl::OkStatus();
  }

  bool Full() const override { return FillsRequest(waiting_.size(), bytes_); }

  absl::Status BeforeCommit() override {
    for (std::span left(waiting_); !left.empty();) {
      const auto batch = FirstBatchOf(left);
      RETURN_IF_ERROR(Deliver(batch));
      left = left.subspan(batch.size());
    }
    waiting_.clear();
    bytes_ = 0;
    return absl::OkStatus();
  }

 private:
  struct Waiting {
    std::string json;
    std::string fingerprint;
    std::uint16_t attempt = 0;
  };

  bool FillsRequest(std::size_t events, std::size_t bytes) const {
    return std::cmp_greater_equal(events, flow_.webhook->batch) || bytes >= kRequestBytes;
  }

  // A replay brings many at once.
  std::span<const Waiting> FirstBatchOf(std::span<const Waiting> all) const {
    std::size_t events = 0;
    for (std::size_t bytes = 0; events < all.size() && !FillsRequest(events, bytes); ++events) {
      bytes += all[events].json.size();
    }
    return all.first(events);
  }

  void Take(std::string json, std::uint16_t attempt) {
    std::string fingerprint(record::Find(records_.Members(json), "fingerprint").text);
    if (!event::FromHex(fingerprint)) return;  // No filter wrote it.
    bytes_ += json.size();
    waiting_.push_back({.json = std::move(json), .fingerprint = std::move(fingerprint), .attempt = attempt});
  }

  // Halves a batch that is refused, until the events to blame stand alone.
  absl::Status Deliver(std::span<const Waiting> batch) {
    ASSIGN_OR_RETURN(const std::optional<int> refusal, PostUntilAnswered(batch));
    if (!refusal) {
      posted_.Increment(static_cast<double>(batch.size()));
    } else if (batch.size() == 1) {
      ListAsDead(batch.front(), *refusal);
    } else {
      RETURN_IF_ERROR(Deliver(batch.first(batch.size() / 2)));
      RETURN_IF_ERROR(Deliver(batch.subspan(batch.size() / 2)));
    }
    return absl::OkStatus();
  }

  static std::string IdempotencyKey(std::span<const Waiting> batch) {
    if (batch.size() == 1) return batch.front().fingerprint;
    std::string all;
    for (const Waiting& one : batch) all += one.fingerprint;
    return event::ToHex({.high = StableHash(all, 1), .low = StableHash(all, 2)});
  }

  // Returns the status code if the endpoint refuses the events.
  absl::StatusOr<std::optional<int>> PostUntilAnswered(std::span<const Waiting> batch) {
    const auto append_json = [](std::string* out, const Waiting& one) { *out += one.json; };
    const std::string body = absl::StrCat(R"({"batch":[)", absl::StrJoin(batch, ",", append_json), "]}");
    const post::Headers headers = {{"Idempotency-Key", IdempotencyKey(batch)}};
    for (Duration pause = 100ms;; pause = std::min(2 * pause, kPauseMax)) {
      began_ = task_->clock().Steady();
      const post::Poster::Attempt attempt = poster_.PostOnce(body, headers);
      if (attempt.status.ok() || BlamesEvents(attempt.code)) {
        failing_.Set(0);
        task_->KeepAlive().IgnoreError();
        return attempt.status.ok() ? std::nullopt : std::optional(attempt.code);
      }
      if (failing_.Value() == 0) logging::Warn("a webhook fails", {{"flow", flow_.name}, {"error", CauseOf(attempt)}});
      failing_.Set(1);
      RETURN_IF_ERROR(Pause(std::max(pause, std::min(attempt.retry_after, kRetryAfterMax))));
    }
  }

  absl::Status Pause(Duration time) {
    for (const SteadyTime end = task_->clock().Steady() + time; task_->clock().Steady() < end;) {
      RETURN_IF_ERROR(task_->KeepAlive());
      std::this_thread::sleep_for(100ms);
    }
    return absl::OkStatus();
  }

  void ListAsDead(const Waiting& refused, int code) {
    std::optional<event::Entry> entry = records_.EntryOf(refused.json);
    if (!entry) return;
    entry->attempt = refused.attempt;
    std::string body;
    std::string letter;
    event::Reject(*entry, event::RejectedBy::kWebhook, "webhook_refused",
                  absl::StrCat("The webhook answered ", code, "."), body);
    event::AppendDeadLetter(letter, *entry, flow_.name);
    task_->Append(dead_output_, {.key = flow_.name, .value = letter});
    rejected_.Increment();
  }

  const config::Flow flow_;
  const stage::QueueShare share_;
  post::Poster poster_;
  metrics::Counter& posted_;
  metrics::Counter& rejected_;
  metrics::Gauge& failing_;
  stage::Task* task_ = nullptr;
  int dead_output_ = 0;
  SteadyTime began_;
  std::vector<Waiting> waiting_;
  std::size_t bytes_ = 0;
  record::Reader records_;
  block::Unpacker unpacker_;
};

}  // namespace

std::unique_ptr<stage::Stage> MakeWebhook(config::Flow flow, int index, int of) {
  return std::make_unique<Webhook>(std::move(flow), index, of);
}

}  // namespace oncelog::flow
