#include "monitor/trend.h"

#include <algorithm>

namespace oncelog::monitor {
namespace {

constexpr int kWindowsToLearn = 3;
constexpr int kWindowsRemembered = 10;
// An odd window counts for little, so that an alert lasts; a new level still becomes the normal one in time.
constexpr int kWindowsRememberedInAlert = 100;

Anomaly Classify(double events, double expected, const config::RateAlerts& limits) {
  if (std::max(events, expected) < limits.min_events) return Anomaly::kNone;
  if (events == 0) return Anomaly::kStop;
  if (events * 100 < expected * limits.drop_percent) return Anomaly::kDrop;
  return events * 100 > expected * limits.spike_percent ? Anomaly::kSpike : Anomaly::kNone;
}

}  // namespace

Anomaly Trend::Judge(double events, Duration length, const config::RateAlerts& limits) {
  const int earlier = windows_;
  windows_ = std::min(windows_ + 1, kWindowsRemembered);
  if (earlier == 0) return Anomaly::kNone;  // The name may have begun anywhere in this window.
  const double seconds = ToSeconds(length);
  const Anomaly anomaly = earlier > kWindowsToLearn ? Classify(events, per_second_ * seconds, limits) : Anomaly::kNone;
  per_second_ += ((events / seconds) - per_second_) / (anomaly == Anomaly::kNone ? earlier : kWindowsRememberedInAlert);
  return anomaly;
}

}  // namespace oncelog::monitor
