#pragma once

#include <algorithm>
#include <mutex>

#include "base/clock.h"

namespace oncelog::stage {

// A Kafka transaction costs milliseconds of CPU however small it is, so a hundred busy tasks would do little but
// commit. They take turns instead, and each gathers more meanwhile. A few tasks never wait. Thread-safe.
class CommitBudget {
 public:
  explicit CommitBudget(int commits_per_second) : spacing_(Duration(1s) / commits_per_second) {}

  // For a task that has just committed: the earliest time of its next commit.
  SteadyTime TakeTurn(SteadyTime now) {
    const std::scoped_lock lock(mutex_);
    return last_turn_ = std::max(last_turn_, now) + spacing_;
  }

 private:
  const Duration spacing_;
  std::mutex mutex_;
  SteadyTime last_turn_;
};

}  // namespace oncelog::stage
