#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>

#include "condition/condition.h"
#include "event/selection.h"
#include "strategy/feed_cursor.h"
#include "strategy/gaps.h"

namespace oncelog::strategy {

// A serialized oncelog.v1.Event, shared by all who get it.
using EncodedEvent = std::shared_ptr<const std::string>;

// Which events a subscriber or a push gets.
struct Interest {
  event::Selection selection{.events = {"*"}};
  event::Selection scope{.events = {"*"}};  // Of its token.
  std::string where;
  int tests_max = condition::kAnyNumberOfTests;  // In `where`.
  std::string group;                             // Empty: it shares with nobody.

  friend bool operator==(const Interest&, const Interest&) = default;
};

// A subscriber's part of one stretch of one node's log.
struct Parcel {
  NodeKey node{};
  Mark end;
  std::vector<EncodedEvent> events;
  bool skipped = false;  // Something before it could not be read.
};

struct Delivery {
  std::vector<EncodedEvent> events;
  Gaps gaps;
  std::string cursor;
};

// The bounded buffer between the nodes' threads and one subscriber, and its cursor. Thread-safe. Only Take waits.
class Subscription {
 public:
  // InvalidArgument if `interest.where` is no condition.
  static absl::StatusOr<std::shared_ptr<Subscription>> Make(Interest interest, FeedCursor start,
                                                            std::uint64_t buffer_bytes);

  const Interest& interest() const { return interest_; }
  const condition::Condition& condition() const { return condition_; }
  MemberId member() const { return member_; }

  // First drops the oldest parcels while the buffer is over its bound, so that one parcel always fits.
  void Put(Parcel parcel);
  // Whether a replay may add to the buffer.
  bool HasRoom() const;
  // Takes `node` out of the cursor, once its parcels are taken. If it returns, it starts at `gone_at`.
  void Forget(NodeKey node, WallTime gone_at, bool lost);
  // The cursor as it will be when the buffer is empty.
  FeedCursor Horizon() const;

  // Waits up to `wait` for events or gaps. Returns about a megabyte at most, or the status given to End.
  absl::StatusOr<Delivery> Take(Duration wait, std::size_t events_max);
  // Wakes Take with the error `why`.
  void End(const absl::Status& why);
  bool ended() const;

 private:
  struct Queued {
    Parcel parcel;
    std::size_t taken = 0;
    std::optional<WallTime> gone_at;  // Set for the node's farewell.

    void ApplyTo(FeedCursor& cursor) const;
  };

  Subscription(Interest interest, FeedCursor start, std::uint64_t buffer_bytes);
  // These need `mutex_` held.
  void DropOldest();
  void PopFront();

  const Interest interest_;
  condition::Condition condition_;
  const MemberId member_;
  const std::uint64_t bytes_max_;

  mutable std::mutex mutex_;
  std::condition_variable news_;
  FeedCursor cursor_;
  std::deque<Queued> queue_;
  std::map<NodeKey, Queued*> last_queued_;
  std::uint64_t bytes_ = 0;
  Gaps gaps_;
  absl::Status ended_;
};

}  // namespace oncelog::strategy
