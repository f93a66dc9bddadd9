#include "strategy/node.h"

#include <algorithm>

#include "metrics/metrics.h"

namespace oncelog::strategy {
namespace {

const std::string& GroupOf(const Recipient& recipient) { return recipient.subscription->interest().group; }

metrics::Counter& EventsRead(const std::string& kind) {
  return metrics::GetCounter("strategy_events_read_total", "Events read from access nodes", {{"kind", kind}});
}

}  // namespace

wal::Position Node::position() const {
  const std::scoped_lock lock(mutex_);
  return position_;
}

void Node::Publish(Stretch stretch) {
  static metrics::Counter& read = EventsRead("live");
  const std::scoped_lock lock(mutex_);
  if (stretch.to == position_ && !stretch.skipped) return;
  stretch.from = std::exchange(position_, stretch.to);
  read.Increment(static_cast<double>(Distribute(key_, stretch, stretch.from, live_)));
  recent_.Add(std::make_shared<const Stretch>(std::move(stretch)));
}

void Node::AddNew(std::shared_ptr<Subscription> subscription) {
  const std::scoped_lock lock(mutex_);
  subscription->Put({.node = key_, .end = {.position = position_}});
  GoLive(std::move(subscription));
}

void Node::AddResumed(std::shared_ptr<Subscription> subscription) {
  const FeedCursor cursor = subscription->Horizon();
  Laggard laggard{.recipient = {.subscription = std::move(subscription)}, .at = cursor.StartOf(key_)};
  if (const auto mark = cursor.marks.find(key_); mark != cursor.marks.end()) {
    laggard.at = mark->second.position;
    if (!GroupOf(laggard.recipient).empty()) laggard.recipient.members = mark->second.members;
  }
  const std::scoped_lock lock(mutex_);
  if (IsCaughtUp(laggard)) {
    GoLive(std::move(laggard.recipient.subscription));
  } else {
    behind_.push_back(std::make_shared<Laggard>(std::move(laggard)));
    fell_behind_.notify_all();
  }
}

void Node::Remove(const Subscription& subscription) {
  const auto is_it = [&](const Recipient& recipient) { return recipient.subscription.get() == &subscription; };
  const std::scoped_lock lock(mutex_);
  std::erase_if(behind_, [&](const auto& laggard) { return is_it(laggard->recipient); });
  std::erase_if(live_, is_it);
  Regroup(subscription.interest().group);
}

bool Node::IsLive(const Subscription& subscription) const {
  const std::scoped_lock lock(mutex_);
  return std::ranges::any_of(live_, [&](const Recipient& live) { return live.subscription.get() == &subscription; });
}

absl::StatusOr<bool> Node::Replay(const Read& read) {
  std::unique_lock lock(mutex_);
  const auto behind = behind_;
  lock.unlock();
  bool moved = false;
  for (const std::shared_ptr<Laggard>& laggard : behind) {
    if (!laggard->recipient.subscription->HasRoom()) continue;
    ASSIGN_OR_RETURN(const bool advanced, Advance(laggard, read));
    moved |= advanced;
  }
  return moved;
}

void Node::AwaitLaggard(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  if (behind_.empty()) fetched_.Clear();
  fell_behind_.wait(lock, stop, [this] { return !behind_.empty(); });
}

absl::StatusOr<bool> Node::Advance(const std::shared_ptr<Laggard>& laggard, const Read& read) {
  static metrics::Counter& replayed = EventsRead("replay");
  std::unique_lock lock(mutex_);
  const Start before = laggard->at;
  if (!IsCaughtUp(*laggard)) {
    const auto* after = std::get_if<wal::Position>(&before);
    std::shared_ptr<const Stretch> stretch = after ? recent_.At(*after) : nullptr;
    // The lock is kept for the newest stretch, so that no other can come between it and going live.
    if (!stretch || stretch->to != position_) lock.unlock();
    if (!stretch) {
      ASSIGN_OR_RETURN(stretch, Fetch(before, read));
    }
    const std::size_t count = Distribute(key_, *stretch, after ? *after : wal::Position(), {&laggard->recipient, 1});
    replayed.Increment(static_cast<double>(count));
    laggard->at = stretch->to;
    if (!lock.owns_lock()) lock.lock();
  }
  if (IsCaughtUp(*laggard) && std::erase(behind_, laggard) > 0) GoLive(laggard->recipient.subscription);
  return laggard->at != before;
}

absl::StatusOr<std::shared_ptr<const Stretch>> Node::Fetch(const Start& start, const Read& read) {
  const auto* after = std::get_if<wal::Position>(&start);
  if (auto shelved = after ? fetched_.At(*after) : nullptr) return shelved;
  ASSIGN_OR_RETURN(Stretch stretch, read(start));
  if (after) stretch.from = *after;
  auto fetched = std::make_shared<const Stretch>(std::move(stretch));
  if (after && !fetched->records.empty()) fetched_.Add(fetched);
  return fetched;
}

void Node::GoLive(std::shared_ptr<Subscription> subscription) {
  const std::string group = subscription->interest().group;
  live_.insert(std::ranges::upper_bound(live_, group, {}, GroupOf), {.subscription = std::move(subscription)});
  Regroup(group);
}

void Node::Regroup(const std::string& group) {
  if (group.empty()) return;
  const auto members = std::make_shared<std::vector<MemberId>>();
  const auto recipients = std::ranges::equal_range(live_, group, {}, GroupOf);
  for (const Recipient& recipient : recipients) members->push_back(recipient.subscription->member());
  std::ranges::sort(*members);
  for (Recipient& recipient : recipients) {
    recipient.members = members;
    // A cursor with the old members would replay only the old share.
    recipient.subscription->Put({.node = key_, .end = {.position = position_, .members = members}});
  }
}

}  // namespace oncelog::strategy
