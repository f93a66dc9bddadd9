#include "moment.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <ctime>

#include "random.h"

namespace oncelog::sdk {
namespace {

#ifdef CLOCK_BOOTTIME
constexpr clockid_t kUptimeClock = CLOCK_BOOTTIME;
#else
constexpr clockid_t kUptimeClock = CLOCK_MONOTONIC;  // On Apple's systems this one counts sleep.
#endif

// A smaller difference between the clocks may be only the reply's time on the way.
constexpr std::int64_t kSkewToleranceMs = 60'000;
// A smaller difference between wall time and uptime is drift, not a clock that was set.
constexpr std::int64_t kStepToleranceMs = 1'000;

std::int64_t ReadClock(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return std::int64_t{time.tv_sec} * 1'000 + time.tv_nsec / 1'000'000;
}

}  // namespace

Moment Moment::Now() {
  static const auto run = static_cast<std::int64_t>(RandomNumber());
  return {ReadClock(CLOCK_REALTIME), ReadClock(kUptimeClock), run};
}

Millis Elapsed(const Moment& from, const Moment& to) {
  return Millis(from.run == to.run ? to.uptime_ms - from.uptime_ms : to.wall_ms - from.wall_ms);
}

std::int64_t ServerClock::TimeOf(const Moment& moment, const Moment& now) const {
  std::int64_t skew = server_at_boot_ms_ ? *server_at_boot_ms_ + now.uptime_ms - now.wall_ms : 0;
  if (std::abs(skew) <= kSkewToleranceMs) skew = 0;
  const std::int64_t step = now.wall_ms - Elapsed(moment, now).count() - moment.wall_ms;
  const std::int64_t corrected = moment.wall_ms + skew + (std::abs(step) > kStepToleranceMs ? step : 0);
  // An earlier run's event that this would put in the future was tracked before the clock went wrong.
  const std::int64_t server_now = now.wall_ms + skew;
  return corrected > server_now && moment.run != now.run ? std::min(moment.wall_ms, server_now) : corrected;
}

std::string FormatTime(std::int64_t unix_ms) {
  unix_ms = std::max<std::int64_t>(unix_ms, 0);
  const std::time_t seconds = unix_ms / 1'000;
  std::tm parts{};
  gmtime_r(&seconds, &parts);
  std::array<char, 32> text{};
  const std::size_t size = std::strftime(text.data(), text.size(), "%Y-%m-%dT%H:%M:%S.", &parts);
  return std::string(text.data(), size) + std::to_string(1'000 + unix_ms % 1'000).substr(1) + 'Z';
}

}  // namespace oncelog::sdk
