#include "base/clock.h"

#include <array>

#include "absl/time/time.h"

namespace oncelog {
namespace {

[[gnu::always_inline]] inline void PutDigits(char* end, std::int64_t number, int count) {
  auto value = static_cast<std::uint32_t>(number);
#pragma GCC unroll 6
  for (; count > 0; --count, value /= 10) *--end = static_cast<char>('0' + (value % 10));
}

}  // namespace

Clock& Clock::System() {
  static Clock clock;
  return clock;
}

WallTime Clock::Now() const { return std::chrono::floor<Duration>(std::chrono::system_clock::now()); }

SteadyTime Clock::Steady() const { return std::chrono::floor<Duration>(std::chrono::steady_clock::now()); }

// Runs twice for each delivered event, where a format string would cost more than the rest of the filter.
void AppendTime(std::string& out, WallTime time) {
  const auto day = std::chrono::floor<std::chrono::days>(time);
  const std::chrono::year_month_day date(day);
  const std::chrono::hh_mm_ss clock(time - day);
  auto text = std::to_array("0000-00-00T00:00:00.000000");
  PutDigits(&text[4], static_cast<int>(date.year()), 4);
  PutDigits(&text[7], static_cast<unsigned>(date.month()), 2);
  PutDigits(&text[10], static_cast<unsigned>(date.day()), 2);
  PutDigits(&text[13], clock.hours().count(), 2);
  PutDigits(&text[16], clock.minutes().count(), 2);
  PutDigits(&text[19], clock.seconds().count(), 2);
  PutDigits(&text[26], clock.subseconds().count(), 6);
  const std::size_t length = clock.subseconds().count() % 1000 == 0 ? 23 : 26;
  text[length] = 'Z';
  out.append(text.data(), length + 1);
}

std::string FormatTime(WallTime time) {
  std::string text;
  AppendTime(text, time);
  return text;
}

std::optional<WallTime> ParseRfc3339(std::string_view text) {
  absl::Time time;
  if (!absl::ParseTime(absl::RFC3339_full, text, &time, nullptr)) return std::nullopt;
  return FromMicros(absl::ToUnixMicros(time));
}

}  // namespace oncelog
