#pragma once

#include <cstdint>

#include "config/monitor.h"

namespace oncelog::monitor {

enum class Anomaly : std::uint8_t { kNone, kStop, kDrop, kSpike };

// One name's recent rate, against which each new window is held.
class Trend {
 public:
  // Judges a window, and learns from it.
  Anomaly Judge(double events, Duration length, const config::RateAlerts& limits);

  double per_second() const { return per_second_; }

 private:
  int windows_ = 0;
  double per_second_ = 0;
};

}  // namespace oncelog::monitor
