#pragma once

#include <deque>
#include <span>
#include <string>
#include <vector>

#include "strategy/subscription.h"

namespace oncelog::strategy {

// Consecutive records of one node's log, all in the segment of `to`.
struct Stretch {
  struct Record {
    std::string entries;
    std::uint64_t end = 0;
  };

  wal::Position from;
  wal::Position to;
  std::vector<Record> records;
  bool skipped = false;  // Records between `from` and these are gone.

  // Whether a reader at `position` goes on inside this stretch.
  bool Continues(wal::Position position) const;
  std::size_t bytes() const;
};

// The latest stretches, up to a size.
class Shelf {
 public:
  explicit Shelf(std::size_t bytes_max) : bytes_max_(bytes_max) {}

  void Add(std::shared_ptr<const Stretch> stretch);
  void Clear() { *this = Shelf(bytes_max_); }
  // One that continues `position`, or null.
  std::shared_ptr<const Stretch> At(wal::Position position) const;

 private:
  std::size_t bytes_max_;
  std::size_t bytes_ = 0;
  std::deque<std::shared_ptr<const Stretch>> stretches_;
};

struct Recipient {
  std::shared_ptr<Subscription> subscription;
  Members members;  // Those of one group are best kept side by side.
};

// Gives each recipient its events of `stretch` that lie past `after`, encoding each once. Returns how many events of
// the feed it looked at: dead letters, history and the reserved source are not part of it.
std::size_t Distribute(NodeKey node, const Stretch& stretch, wal::Position after,
                       std::span<const Recipient> recipients);

}  // namespace oncelog::strategy
