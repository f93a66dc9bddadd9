#pragma once

#include <algorithm>

#include "base/clock.h"

namespace oncelog::strategy {

// Paces the calls to a downstream service. It opens after `failures` failed calls in a row, and then lets one call
// through for each `pause`, until one succeeds.
class Breaker {
 public:
  Breaker(int failures, Duration pause) : failures_max_(failures), pause_(pause) {}

  void Record(bool success) { failures_ = success ? 0 : std::min(failures_ + 1, failures_max_); }
  bool open() const { return failures_ == failures_max_; }

  // How long to wait before the next call.
  Duration Wait() const {
    if (failures_ == 0) return 0us;
    return open() ? pause_ : std::min(pause_, kFirstBackoff * (1U << std::min(failures_ - 1, kDoublingsMax)));
  }

 private:
  static constexpr Duration kFirstBackoff = 50ms;
  static constexpr int kDoublingsMax = 10;

  const int failures_max_;
  const Duration pause_;
  int failures_ = 0;
};

}  // namespace oncelog::strategy
