#pragma once

#include <functional>
#include <variant>

#include "base/bytes.h"
#include "strategy/stretch.h"

namespace oncelog::strategy {

// One access node's events, on their way to the subscribers. A subscriber is either live, and gets each stretch as it
// is published, or behind, and is replayed to until it is live. Thread-safe.
class Node {
 public:
  using Start = std::variant<wal::Position, WallTime>;
  // Fetches one stretch from the access node.
  using Read = std::function<absl::StatusOr<Stretch>(Start start)>;

  Node(NodeKey key, wal::Position position) : key_(key), position_(position) {}

  // Where the next published stretch begins.
  wal::Position position() const;
  // For one thread at a time.
  void Publish(Stretch stretch);

  // Starts `subscription` at position().
  void AddNew(std::shared_ptr<Subscription> subscription);
  // Starts `subscription` at its cursor.
  void AddResumed(std::shared_ptr<Subscription> subscription);
  void Remove(const Subscription& subscription);
  bool IsLive(const Subscription& subscription) const;

  // Moves each subscriber that is behind, and has room, on by one stretch. False if none moved. For one thread.
  absl::StatusOr<bool> Replay(const Read& read);
  // Returns once a subscriber is behind, or a stop is requested.
  void AwaitLaggard(const std::stop_token& stop);

 private:
  struct Laggard {
    Recipient recipient;
    Start at;
  };

  absl::StatusOr<bool> Advance(const std::shared_ptr<Laggard>& laggard, const Read& read);
  absl::StatusOr<std::shared_ptr<const Stretch>> Fetch(const Start& start, const Read& read);
  // These need `mutex_` held.
  bool IsCaughtUp(const Laggard& laggard) const { return laggard.at == Start(position_); }
  void GoLive(std::shared_ptr<Subscription> subscription);
  void Regroup(const std::string& group);

  const NodeKey key_;
  // For the replaying thread. After a restart all subscribers replay nearly the same part, and it is fetched once.
  Shelf fetched_{64 * kMiB};
  mutable std::mutex mutex_;
  std::condition_variable_any fell_behind_;
  wal::Position position_;
  // What a replay joins the live feed through, however fast that moves.
  Shelf recent_{4 * kMiB};
  std::vector<Recipient> live_;  // In the order of their groups.
  std::vector<std::shared_ptr<Laggard>> behind_;
};

}  // namespace oncelog::strategy
