#pragma once

#include <atomic>

#include "base/clock.h"

namespace oncelog::testing {

class ManualClock final : public Clock {
 public:
  WallTime Now() const override { return wall_; }
  SteadyTime Steady() const override { return steady_; }

  void Advance(Duration time) {
    Jump(time);
    steady_ = steady_.load() + time;
  }
  // Moves the wall clock alone.
  void Jump(Duration time) { wall_ = wall_.load() + time; }

 private:
  std::atomic<WallTime> wall_{WallTime(std::chrono::sys_days(std::chrono::year(2027) / 1 / 1))};
  std::atomic<SteadyTime> steady_{SteadyTime(1h)};
};

}  // namespace oncelog::testing
