#pragma once

#include <algorithm>
#include <atomic>
#include <utility>

#include "base/clock.h"

namespace oncelog::stage {

// Tells a thread that hangs from a process that was frozen: only time during which the watcher itself ran counts.
class Pulse {
 public:
  // From the watched thread.
  void Beat() { beaten_ = true; }

  // From the watcher.
  Duration Silence(SteadyTime now) {
    const Duration watched = std::min<Duration>(now - std::exchange(looked_at_, now), 1s);
    return silence_ = beaten_.exchange(false) ? 0us : silence_ + watched;
  }

 private:
  std::atomic<bool> beaten_ = true;
  SteadyTime looked_at_;
  Duration silence_{};
};

}  // namespace oncelog::stage
