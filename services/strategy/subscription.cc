#include "strategy/subscription.h"

#include <span>
#include <utility>

#include "base/bytes.h"

namespace oncelog::strategy {
namespace {

constexpr std::size_t kDeliveryBytes = 1 * kMiB;  // gRPC clients take 4 MiB unless told otherwise.

std::uint64_t SizeOf(std::span<const EncodedEvent> events) {
  std::uint64_t bytes = 0;
  for (const EncodedEvent& event : events) bytes += event->size();
  return bytes;
}

}  // namespace

absl::StatusOr<std::shared_ptr<Subscription>> Subscription::Make(Interest interest, FeedCursor start,
                                                                 std::uint64_t buffer_bytes) {
  std::shared_ptr<Subscription> made(new Subscription(std::move(interest), std::move(start), buffer_bytes));
  if (!made->interest_.where.empty()) {
    auto parsed = condition::Condition::Parse(made->interest_.where, made->interest_.tests_max);
    RETURN_IF_ERROR(While("where", parsed.status()));
    made->condition_ = *std::move(parsed);
  }
  return made;
}

Subscription::Subscription(Interest interest, FeedCursor start, std::uint64_t buffer_bytes)
    : interest_(std::move(interest)), member_(start.member), bytes_max_(buffer_bytes), cursor_(std::move(start)) {}

void Subscription::Put(Parcel parcel) {
  const bool is_news = parcel.skipped || !parcel.events.empty();
  std::unique_lock lock(mutex_);
  if (parcel.skipped) gaps_.Note(GapReason::kExpired, std::nullopt);
  const auto last = last_queued_.find(parcel.node);
  if (!parcel.events.empty()) {
    while (bytes_ > bytes_max_) DropOldest();
    bytes_ += SizeOf(parcel.events);
    Queued& queued = queue_.emplace_back(std::move(parcel));
    last_queued_[queued.parcel.node] = &queued;
  } else if (last == last_queued_.end()) {
    cursor_.SetMark(parcel.node, std::move(parcel.end));
  } else {
    last->second->parcel.end = std::move(parcel.end);
    last->second->gone_at.reset();
  }
  lock.unlock();
  if (is_news) news_.notify_one();
}

bool Subscription::HasRoom() const {
  const std::scoped_lock lock(mutex_);
  return bytes_ < bytes_max_ / 2;
}

void Subscription::Forget(NodeKey node, WallTime gone_at, bool lost) {
  const std::scoped_lock lock(mutex_);
  if (lost) gaps_.Note(GapReason::kNodeLost, std::nullopt);
  last_queued_[node] = &queue_.emplace_back(Queued{.parcel = {.node = node}, .gone_at = gone_at});
  news_.notify_one();
}

FeedCursor Subscription::Horizon() const {
  const std::scoped_lock lock(mutex_);
  FeedCursor horizon = cursor_;
  for (const auto& [node, queued] : last_queued_) queued->ApplyTo(horizon);
  return horizon;
}

absl::StatusOr<Delivery> Subscription::Take(Duration wait, std::size_t events_max) {
  std::unique_lock lock(mutex_);
  news_.wait_for(lock, wait, [this] { return !queue_.empty() || !gaps_.empty() || !ended_.ok(); });
  RETURN_IF_ERROR(ended_);
  Delivery delivery{.gaps = std::exchange(gaps_, {})};
  for (std::size_t bytes = 0; !queue_.empty();) {
    Queued& front = queue_.front();
    if (front.taken == front.parcel.events.size()) {
      PopFront();
      continue;
    }
    EncodedEvent& event = front.parcel.events[front.taken];
    bytes += event->size();
    if (delivery.events.size() == events_max || (bytes > kDeliveryBytes && !delivery.events.empty())) break;
    bytes_ -= event->size();
    delivery.events.push_back(std::move(event));
    ++front.taken;
  }
  delivery.cursor = cursor_.ToText();
  return delivery;
}

void Subscription::End(const absl::Status& why) {
  const std::scoped_lock lock(mutex_);
  ended_.Update(why);
  news_.notify_one();
}

bool Subscription::ended() const {
  const std::scoped_lock lock(mutex_);
  return !ended_.ok();
}

void Subscription::DropOldest() {
  const auto dropped = std::span(queue_.front().parcel.events).subspan(queue_.front().taken);
  if (!dropped.empty()) gaps_.Note(GapReason::kSlow, dropped.size());
  bytes_ -= SizeOf(dropped);
  PopFront();
}

void Subscription::PopFront() {
  const Queued& front = queue_.front();
  front.ApplyTo(cursor_);
  if (last_queued_.at(front.parcel.node) == &front) last_queued_.erase(front.parcel.node);
  queue_.pop_front();
}

void Subscription::Queued::ApplyTo(FeedCursor& cursor) const {
  if (gone_at) {
    cursor.Forget(parcel.node, *gone_at);
  } else {
    cursor.SetMark(parcel.node, parcel.end);
  }
}

}  // namespace oncelog::strategy
