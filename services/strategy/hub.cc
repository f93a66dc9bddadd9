#include "strategy/hub.h"

#include <algorithm>

#include "base/bytes.h"

namespace oncelog::strategy {

absl::StatusOr<std::shared_ptr<Subscription>> Hub::Subscribe(Interest interest, std::string_view cursor) {
  // Access stamps events in whole milliseconds.
  FeedCursor start{.since = std::chrono::floor<std::chrono::milliseconds>(clock_.Now()),
                   .member = static_cast<MemberId>(RandomId())};
  if (!cursor.empty()) {
    ASSIGN_OR_RETURN(start, FeedCursor::Parse(cursor));
  }
  ASSIGN_OR_RETURN(auto subscription, Subscription::Make(std::move(interest), std::move(start), buffer_bytes_));

  const std::scoped_lock lock(mutex_);
  RETURN_IF_ERROR(MakeWayInGroup(*subscription));
  subscribers_.push_back({.subscription = subscription});
  if (!cursor.empty()) subscribers_.back().resumed_at = clock_.Steady();
  for (const auto& [key, known] : nodes_) {
    if (cursor.empty()) {
      known.node->AddNew(subscription);
    } else {
      known.node->AddResumed(subscription);
    }
  }
  return subscription;
}

absl::Status Hub::MakeWayInGroup(const Subscription& newcomer) {
  const Interest& interest = newcomer.interest();
  for (const Subscriber& subscriber : subscribers_) {
    Subscription& other = *subscriber.subscription;
    if (interest.group.empty() || other.interest().group != interest.group) continue;
    if (other.interest() != interest) {
      return absl::FailedPreconditionError("The group's members ask for other events. All must ask for the same.");
    }
    // A connection that broke unnoticed would otherwise keep taking this member's share.
    if (other.member() == newcomer.member()) {
      other.End(absl::AbortedError("Another call has resumed from this member's cursor."));
      Drop(other);
      break;
    }
  }
  return absl::OkStatus();
}

void Hub::Unsubscribe(const Subscription& subscription) {
  const std::scoped_lock lock(mutex_);
  Drop(subscription);
}

void Hub::Drop(const Subscription& subscription) {
  for (const auto& [key, known] : nodes_) known.node->Remove(subscription);
  std::erase_if(subscribers_, [&](const Subscriber& other) { return other.subscription.get() == &subscription; });
}

std::shared_ptr<Node> Hub::Attach(NodeKey key, wal::Position end) {
  const std::scoped_lock lock(mutex_);
  Known& known = nodes_[key];
  if (std::exchange(known.attached, true)) return nullptr;
  if (!known.node) {
    known.node = std::make_shared<Node>(key, end);
    for (const Subscriber& subscriber : subscribers_) known.node->AddResumed(subscriber.subscription);
  }
  return known.node;
}

void Hub::Detach(NodeKey key, bool complete) {
  const std::scoped_lock lock(mutex_);
  Known& known = nodes_.at(key);
  known.attached = false;
  known.complete = complete;
  known.detached_at = clock_.Steady();
}

std::size_t Hub::attached() const {
  const std::scoped_lock lock(mutex_);
  return std::ranges::count_if(nodes_, [](const auto& entry) { return entry.second.attached; });
}

void Hub::Sweep(Duration patience) {
  const SteadyTime due = clock_.Steady() - patience;
  const auto wall_time = [this](SteadyTime time) { return clock_.Now() - (clock_.Steady() - time); };
  const std::scoped_lock lock(mutex_);
  std::erase_if(nodes_, [&](const auto& entry) {
    const auto& [key, known] = entry;
    if (known.attached || known.detached_at > due) return false;
    for (const Subscriber& subscriber : subscribers_) {
      const bool lost = !known.complete || !known.node->IsLive(*subscriber.subscription);
      subscriber.subscription->Forget(key, wall_time(known.detached_at), lost);
    }
    return true;
  });
  for (Subscriber& subscriber : subscribers_) {
    if (!subscriber.resumed_at || *subscriber.resumed_at > due) continue;
    ForgetStrangers(*subscriber.subscription, wall_time(*subscriber.resumed_at));
    subscriber.resumed_at.reset();
  }
}

void Hub::ForgetStrangers(Subscription& subscription, WallTime gone_at) {
  const FeedCursor horizon = subscription.Horizon();
  for (const auto& [key, mark] : horizon.marks) {
    if (!nodes_.contains(key)) subscription.Forget(key, gone_at, /*lost=*/true);
  }
}

}  // namespace oncelog::strategy
