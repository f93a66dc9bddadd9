#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace oncelog {

using namespace std::chrono_literals;  // NOLINT(google-build-using-namespace)

using Duration = std::chrono::microseconds;
using WallTime = std::chrono::sys_time<Duration>;
using SteadyTime = std::chrono::time_point<std::chrono::steady_clock, Duration>;

// Tests override it to move time by hand. Thread-safe.
class Clock {
 public:
  static Clock& System();
  virtual ~Clock() = default;

  // May jump either way.
  virtual WallTime Now() const;
  virtual SteadyTime Steady() const;
};

constexpr std::int64_t ToMicros(WallTime time) { return time.time_since_epoch().count(); }
constexpr WallTime FromMicros(std::int64_t micros) { return WallTime(Duration(micros)); }
constexpr double ToSeconds(Duration duration) { return std::chrono::duration<double>(duration).count(); }

// RFC 3339 in UTC, with milliseconds, or microseconds where the time has them. For years 0 to 9999.
void AppendTime(std::string& out, WallTime time);
std::string FormatTime(WallTime time);
std::optional<WallTime> ParseRfc3339(std::string_view text);

}  // namespace oncelog
