// Time on a device whose clock may be wrong, or be set while events wait.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

namespace oncelog::sdk {

using Millis = std::chrono::milliseconds;
using Steady = std::chrono::steady_clock;

struct Moment {
  std::int64_t wall_ms;
  std::int64_t uptime_ms;  // Runs on during sleep, and is never set.
  std::int64_t run;        // Uptimes compare only within one run of one process.

  static Moment Now();
};

// Negative if the clock was set back between two runs.
Millis Elapsed(const Moment& from, const Moment& to);

// Turns moments into the server's time, as far as that is known.
class ServerClock {
 public:
  // The server's clock showed `server_ms` at `now`.
  void Learn(std::int64_t server_ms, const Moment& now) { server_at_boot_ms_ = server_ms - now.uptime_ms; }

  std::int64_t TimeOf(const Moment& moment, const Moment& now) const;

 private:
  std::optional<std::int64_t> server_at_boot_ms_;
};

// As "2027-01-01T11:00:00.123Z".
std::string FormatTime(std::int64_t unix_ms);

}  // namespace oncelog::sdk
