#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "absl/time/time.h"
#include "config/aggregates.h"

namespace oncelog::rollup {

// Since 1970. A window is named by its start.
using Seconds = std::int64_t;

inline Seconds SecondsOf(WallTime time) {
  return std::chrono::floor<std::chrono::seconds>(time).time_since_epoch().count();
}

// RFC 3339 in UTC.
std::string FormatWindow(Seconds start);

// The windows of one aggregate. The last N days are kept as single days.
class Calendar {
 public:
  explicit Calendar(const config::Aggregate& aggregate);

  // Whether a group has a row for each window, and not one row.
  bool tumbling() const { return !rolling() && window_ != config::Aggregate::Window::kAll; }
  bool rolling() const { return window_ == config::Aggregate::Window::kLastDays; }

  Seconds StartOf(Seconds time) const;
  Seconds EndOf(Seconds start) const;
  // The first of the last N days, of which the one that holds `now` is the last.
  Seconds FirstDay(Seconds now) const;
  // RFC 3339, or a date in the aggregate's time zone.
  std::optional<Seconds> Parse(std::string_view text) const;

 private:
  Seconds StartOfDay(Seconds time, int days_later) const;

  config::Aggregate::Window window_;
  int days_;
  absl::TimeZone zone_;
};

}  // namespace oncelog::rollup
