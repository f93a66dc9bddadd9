#include "archiver/expiry.h"

#include <algorithm>

namespace oncelog::archiver {
namespace {

constexpr int kCatchUpRate = 4;

}  // namespace

Expiry::Expiry(const Clock& clock, absl::TimeZone zone, Duration after, WallTime trusted)
    : clock_(clock),
      zone_(zone),
      after_(after),
      trusted_(trusted == WallTime() ? clock.Now() : trusted),
      advanced_at_(clock.Steady()) {}

WallTime Expiry::Advance() {
  const SteadyTime now = clock_.Steady();
  const Duration elapsed = now - std::exchange(advanced_at_, now);
  trusted_ = std::clamp(clock_.Now(), trusted_, trusted_ + (elapsed * kCatchUpRate));
  return trusted_;
}

bool Expiry::HasExpired(absl::CivilDay day) const { return ExpiredAt(day, std::min(trusted_, clock_.Now())); }

bool Expiry::MayHaveExpired(absl::CivilDay day) const { return ExpiredAt(day, clock_.Now() + 1h); }

bool Expiry::ExpiredAt(absl::CivilDay day, WallTime time) const {
  return after_ != Duration() && day < absl::CivilDay(archive::HourOf(time - after_, zone_));
}

}  // namespace oncelog::archiver
