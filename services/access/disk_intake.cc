#include "access/disk_intake.h"

namespace oncelog::access {

Request Request::Parse(std::string_view payload) {
  std::int64_t watermark = 0;
  std::string_view entries;
  if (payload.size() < sizeof watermark || !TakeBytes(payload, payload.size() - sizeof watermark, entries) ||
      !TakeFixed(payload, watermark)) {
    Die("a record of the disk log has no watermark");
  }
  return {.watermark = FromMicros(watermark), .entries = entries};
}

DiskIntake::DiskIntake(wal::DiskLog& log, config::Ack ack, const Clock& clock, metrics::Health& health)
    : log_(log), ack_(ack), clock_(clock), probe_(health, "disk log", {}) {
  probe_.Working();
}

void DiskIntake::Accept(Encode encode, Done done) {
  std::unique_lock lock(mutex_);
  const auto ticket = under_way_.insert(std::chrono::floor<std::chrono::milliseconds>(clock_.Now()));
  const WallTime watermark = *under_way_.begin();
  lock.unlock();

  absl::StatusOr<std::string> payload = encode(*ticket);
  if (!payload.ok() || payload->empty()) {
    done(payload.status());
    Return(ticket);
    return;
  }
  AppendFixed(*payload, ToMicros(watermark));
  log_.Append(*std::move(payload), [this, ticket, done = std::move(done)](const absl::Status& status) mutable {
    if (absl::IsUnavailable(status)) {
      probe_.Failing(status.message());
    } else {
      probe_.Working();
    }
    if (status.ok() && ack_ == config::Ack::kKafka) {
      held_answers_.Hold(std::move(done), clock_.Steady());
    } else {
      done(status);
    }
    Return(ticket);
  });
}

void DiskIntake::Return(Ticket ticket) {
  const std::scoped_lock lock(mutex_);
  under_way_.erase(ticket);
  if (under_way_.empty()) idle_.notify_all();
}

WallTime DiskIntake::Watermark() const {
  const std::scoped_lock lock(mutex_);
  if (under_way_.empty()) return std::chrono::floor<std::chrono::milliseconds>(clock_.Now());
  return *under_way_.begin();
}

void DiskIntake::AwaitIdle() const {
  std::unique_lock lock(mutex_);
  idle_.wait(lock, [this] { return under_way_.empty(); });
}

}  // namespace oncelog::access
