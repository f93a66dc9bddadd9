#pragma once

#include <cstddef>
#include <mutex>

#include "base/clock.h"

namespace oncelog::front {

// A bucket of `burst` events that empties at `rate` a second. Thread-safe.
class RateLimit {
 public:
  RateLimit(int rate, int burst) : rate_(rate), burst_(burst) {}

  // Puts `events` in if they fit below `ceiling`, a part of the burst, and returns zero. Otherwise returns how long
  // until they would. More than could ever fit pass when the bucket is empty, and are paid for afterwards.
  Duration Take(std::size_t events, double ceiling, SteadyTime now);

 private:
  const double rate_;
  const double burst_;
  std::mutex mutex_;
  double level_ = 0;
  SteadyTime measured_at_;
};

}  // namespace oncelog::front
