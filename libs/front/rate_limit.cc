#include "front/rate_limit.h"

#include <algorithm>

namespace oncelog::front {

Duration RateLimit::Take(std::size_t events, double ceiling, SteadyTime now) {
  const std::scoped_lock lock(mutex_);
  if (now > measured_at_) {
    level_ = std::max(level_ - rate_ * ToSeconds(now - measured_at_), 0.0);
    measured_at_ = now;
  }
  const double excess = level_ - std::max(burst_ * ceiling - static_cast<double>(events), 0.0);
  if (excess > 0) return std::chrono::ceil<Duration>(std::chrono::duration<double>(excess / rate_));
  level_ += static_cast<double>(events);
  return 0s;
}

}  // namespace oncelog::front
