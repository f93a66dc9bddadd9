#include "rollup/calendar.h"

#include <algorithm>

namespace oncelog::rollup {

using Window = config::Aggregate::Window;

std::string FormatWindow(Seconds start) {
  constexpr Seconds kYearZero = -62'167'219'200;  // A zone's first window begins earlier, which has no spelling.
  std::string text = FormatTime(WallTime(std::chrono::seconds(std::max(start, kYearZero))));
  return text.erase(text.rfind('.'), 4);
}

Calendar::Calendar(const config::Aggregate& aggregate) : window_(aggregate.window), days_(aggregate.days) {
  if (!absl::LoadTimeZone(aggregate.time_zone, &zone_)) Die("a checked time zone cannot be loaded");
}

Seconds Calendar::StartOf(Seconds time) const {
  if (window_ == Window::kAll) return 0;
  if (window_ != Window::kMinute && window_ != Window::kHour) return StartOfDay(time, 0);
  // Going back from the instant keeps apart the two hours that have one name when the clocks go back.
  const absl::CivilSecond local = zone_.At(absl::FromUnixSeconds(time)).cs;
  return time - local.second() - (window_ == Window::kHour ? 60 * local.minute() : 0);
}

Seconds Calendar::EndOf(Seconds start) const {
  if (window_ == Window::kMinute) return start + 60;
  return window_ == Window::kHour ? start + 3'600 : StartOfDay(start, 1);
}

Seconds Calendar::FirstDay(Seconds now) const { return StartOfDay(now, 1 - days_); }

Seconds Calendar::StartOfDay(Seconds time, int days_later) const {
  return absl::ToUnixSeconds(absl::FromCivil(absl::ToCivilDay(absl::FromUnixSeconds(time), zone_) + days_later, zone_));
}

std::optional<Seconds> Calendar::Parse(std::string_view text) const {
  absl::Time time;
  const bool parsed = absl::ParseTime(absl::RFC3339_full, text, &time, nullptr) ||
                      absl::ParseTime("%Y-%m-%d", text, zone_, &time, nullptr);
  const absl::civil_year_t year = absl::ToCivilYear(time, absl::UTCTimeZone()).year();
  return parsed && year >= 0 && year <= 9999 ? std::optional(absl::ToUnixSeconds(time)) : std::nullopt;
}

}  // namespace oncelog::rollup
