#pragma once

#include "strategy/node.h"

namespace oncelog::strategy {

// Joins every subscriber to every access node, as both come and go. Thread-safe.
class Hub {
 public:
  Hub(const Clock& clock, std::uint64_t buffer_bytes) : clock_(clock), buffer_bytes_(buffer_bytes) {}

  // With no `cursor`, covers all that is accepted from now on. Each result must be given to Unsubscribe.
  //   InvalidArgument: the cursor or the condition cannot be read.
  //   FailedPrecondition: the group's members have another interest.
  absl::StatusOr<std::shared_ptr<Subscription>> Subscribe(Interest interest, std::string_view cursor);
  void Unsubscribe(const Subscription& subscription);

  // Gives the caller the sole right to publish for a node, or returns null if another has it. A new node starts at
  // `end`; one that returns goes on where it was.
  std::shared_ptr<Node> Attach(NodeKey key, wal::Position end);
  // `complete`: the node has shut down, and all that it accepted is published.
  void Detach(NodeKey key, bool complete);
  std::size_t attached() const;

  // Forgets the nodes that have been away for longer than `patience`, telling those who may have missed events.
  void Sweep(Duration patience);

 private:
  struct Known {
    std::shared_ptr<Node> node;
    bool attached = false;
    bool complete = false;
    SteadyTime detached_at;
  };
  struct Subscriber {
    std::shared_ptr<Subscription> subscription;
    std::optional<SteadyTime> resumed_at;  // Until its cursor has been swept of nodes that never showed.
  };

  // These need `mutex_` held.
  absl::Status MakeWayInGroup(const Subscription& newcomer);
  void Drop(const Subscription& subscription);
  void ForgetStrangers(Subscription& subscription, WallTime gone_at);

  const Clock& clock_;
  const std::uint64_t buffer_bytes_;
  mutable std::mutex mutex_;
  std::map<NodeKey, Known> nodes_;
  std::vector<Subscriber> subscribers_;
};

}  // namespace oncelog::strategy
