#include "uploader.h"

#include <algorithm>

#include "json.h"
#include "random.h"

namespace oncelog::sdk {
namespace {

constexpr Millis kFirstBackoff{1'000};
constexpr Millis kOtherUploaderPause{250};

// Between half and all of `most`, so that devices that failed together do not return together.
Millis Jittered(Millis most) { return most - Millis(RandomNumber() % (most.count() / 2 + 1)); }

// Whether a status can be about what a request holds, and not about the key or the server.
bool IsRefusal(long status) { return status == 400 || status == 403 || status == 413 || status == 422; }

std::string ReplyMember(const Reply& reply, std::string_view path) {
  return json::At(json::Object(reply.body).value_or("{}"), path);
}

std::string Describe(const Reply& reply) {
  if (reply.status == 0) return "upload failed: " + reply.body;
  return "upload failed: status " + std::to_string(reply.status) + " " + ReplyMember(reply, "$.message");
}

}  // namespace

Uploader::Uploader(const Options& options, Queue& queue, Hooks hooks)
    : options_(options),
      queue_(queue),
      hooks_(std::move(hooks)),
      http_(options, [this] { return stopping_ || queue_.IsOptedOut(); }),
      policy_text_(queue.Get("policy")),
      limit_(options.batch_events) {
  std::shared_ptr<const Policy> last = Policy::Parse(policy_text_);
  Adopt(last ? std::move(last) : std::make_shared<Policy>());
}

void Uploader::Notice(std::size_t bytes, bool urgent) {
  const bool full = ++waiting_events_ >= options_.batch_events || (waiting_bytes_ += bytes) >= options_.batch_bytes;
  if (full) waiting_events_ = waiting_bytes_ = 0;
  if (urgent) collect_now_ = true;
  worker_.RunWithin(urgent || full ? Millis(0) : options_.flush_interval);
}

void Uploader::UploadNow() {
  retry_now_ = true;
  worker_.RunWithin(Millis(0));
}

void Uploader::Hurry(std::int64_t mark) {
  hurry_mark_ = mark;
  UploadNow();
}

void Uploader::Stop() {
  stopping_ = true;
  worker_.Stop();
}

void Uploader::Run() {
  if (retry_now_.exchange(false)) backoff_until_ = {};
  if (const auto pause = std::max(backoff_until_, server_busy_until_) - Steady::now(); pause > Millis(0)) {
    worker_.RunWithin(pause);
    return;
  }
  try {
    if (Drain()) return;
  } catch (const std::exception& error) {
    options_.on_problem(error.what());
  }
  BackOff();
}

// False after a failure.
bool Uploader::Drain() {
  waiting_events_ = waiting_bytes_ = 0;
  hooks_.collect();
  // Two processes that sent the same events would do no harm, only waste.
  const std::optional<LockedFile> turn = LockedFile::TryLock(fs::path(options_.folder) / "upload.lock", true);
  if (!turn) worker_.RunWithin(kOtherUploaderPause);
  while (turn && !stopping_ && !queue_.IsOptedOut()) {
    if (collect_now_.exchange(false)) hooks_.collect();
    RefreshPolicy();
    Batch batch = NextBatch();
    if (batch.ids.empty()) {
      hooks_.report_drops();
      batch = NextBatch();
    }
    if (batch.ids.empty()) {
      if (batch.held_for) worker_.RunWithin(std::min<Steady::duration>(*batch.held_for, policy_->refresh()));
      break;
    }
    if (!Deliver(batch)) return false;
  }
  return true;
}

void Uploader::RefreshPolicy() {
  if (Steady::now() < policy_fresh_until_) return;
  const Reply reply = http_.Get("/v1/policy");
  if (reply.status == 0) return;
  std::shared_ptr<const Policy> fresh = reply.status == 200 ? Policy::Parse(reply.body) : nullptr;
  // Any other reply may be a captive portal's, with a clock of its own.
  if (fresh && reply.date_ms) clock_.Learn(*reply.date_ms, Moment::Now());
  if (fresh && reply.body != policy_text_) {
    Adopt(std::move(fresh));
    policy_text_ = reply.body;
    queue_.Set("policy", policy_text_);
  }
  policy_fresh_until_ = Steady::now() + policy_->refresh();
}

void Uploader::Adopt(std::shared_ptr<const Policy> policy) {
  policy_ = std::move(policy);
  hooks_.on_policy(policy_);
}

// The server defers a request by the highest priority in it, so a batch has only one.
Uploader::Batch Uploader::NextBatch() {
  const Moment now = Moment::Now();
  const Steady::time_point steady_now = Steady::now();
  Batch batch;
  queue_.Scan([&](Queue::Id id, const Event& event) {
    const Rule rule = policy_->RuleFor(event.name);
    const Rank rank = rule.rank.value_or(Rank::kNormal);
    Steady::duration held = deferred_until_[static_cast<int>(rank)] - steady_now;
    if (const auto blocked = blocked_until_.find(id); blocked != blocked_until_.end()) {
      held = std::max(held, blocked->second - steady_now);
    }
    const bool hurried = Queue::IsBefore(id, hurry_mark_);
    if (const Millis age = Elapsed(event.moment, now); !hurried && age >= Millis(0) && age < rule.delay) {
      held = std::max<Steady::duration>(held, rule.delay - age);
    }
    if (held > Millis(0)) {
      batch.held_for = std::min(held, batch.held_for.value_or(held));
    } else if (batch.ids.empty() || rank == batch.rank) {
      batch.events.append(batch.ids.empty() ? "" : ",").append(R"({"timestamp":")");
      batch.events.append(FormatTime(clock_.TimeOf(event.moment, now))).append("\",").append(event.json.substr(1));
      batch.ids.push_back(id);
      batch.rank = rank;
    }
    return batch.ids.size() < limit_ && batch.events.size() < options_.batch_bytes;
  });
  return batch;
}

// Whether the next batch may follow at once.
bool Uploader::Deliver(const Batch& batch) {
  for (const Queue::Id id : batch.ids) blocked_until_.erase(id);
  const Outcome outcome = Post(batch);
  if (outcome == Outcome::kRefused || outcome == Outcome::kTooLarge) return NarrowDown(batch, outcome);
  if (outcome != Outcome::kStored) return outcome == Outcome::kDeferred;
  delivered_ += batch.ids.size();
  queue_.Remove(batch.ids);
  limit_ = std::min<std::size_t>(options_.batch_events, limit_ + limit_ / 4 + 1);
  failures_ = 0;
  return true;
}

// Looks for the event that keeps a batch from passing. Only access's own word is reason to drop it.
bool Uploader::NarrowDown(const Batch& batch, Outcome outcome) {
  if (Post({}) != Outcome::kStored) return false;  // The route is at fault.
  failures_ = 0;
  if (batch.ids.size() > 1) {
    limit_ = batch.ids.size() / 2;
    return true;
  }
  if (outcome == Outcome::kTooLarge) {
    queue_.Discard(batch.ids.front());
  } else {
    blocked_until_[batch.ids.front()] = Steady::now() + kFirstBackoff + options_.max_backoff;
  }
  return false;
}

Uploader::Outcome Uploader::Post(const Batch& batch) {
  const Moment now = Moment::Now();
  const std::string body =
      R"({"sentAt":")" + FormatTime(clock_.TimeOf(now, now)) + R"(","batch":[)" + batch.events + "]}";
  const Reply reply = http_.Post(options_.record_ip ? "/v1/b" : "/v1/batch", body);
  // A captive portal answers 200 too.
  if (reply.status == 200 && ReplyMember(reply, "$.success") == "1") return Outcome::kStored;
  if (!stopping_ && !queue_.IsOptedOut()) options_.on_problem(Describe(reply));
  if (reply.retry_after > Millis(0) && ReplyMember(reply, "$.code") == "deferred") {
    const Steady::time_point until = Steady::now() + reply.retry_after + Jittered(reply.retry_after / 2);
    std::fill(deferred_until_.begin() + static_cast<int>(batch.rank), deferred_until_.end(), until);
    return Outcome::kDeferred;
  }
  server_busy_until_ = Steady::now() + reply.retry_after;
  if (ReplyMember(reply, "$.code") == "too_large") return Outcome::kTooLarge;
  return IsRefusal(reply.status) && reply.retry_after == Millis(0) ? Outcome::kRefused : Outcome::kFailed;
}

void Uploader::BackOff() {
  const Millis most = std::min(kFirstBackoff * (1 << failures_), options_.max_backoff);
  failures_ = std::min(failures_ + 1, 20);
  backoff_until_ = std::max(Steady::now(), server_busy_until_) + Jittered(most);
  worker_.RunWithin(backoff_until_ - Steady::now());
}

}  // namespace oncelog::sdk
