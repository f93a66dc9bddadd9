#include "tracking/event_time.h"

namespace oncelog::tracking {
namespace {

namespace chrono = std::chrono;

constexpr Duration kAheadMax = 1min;
// Several SDKs keep their first `sentAt` on retries, so a shorter lag proves nothing.
constexpr Duration kBehindMax = chrono::days(28);

bool InRange(WallTime time) {
  return time >= chrono::sys_days(chrono::year(0) / 1 / 1) && time < chrono::sys_days(chrono::year(10'000) / 1 / 1);
}

// Runs for every event, where trying a format string for each spelling would cost more than parsing the JSON.
class Cursor {
 public:
  explicit Cursor(std::string_view text) : rest_(text) {}

  bool done() const { return rest_.empty(); }
  bool failed() const { return failed_; }
  bool AtDigit() const { return !done() && rest_.front() >= '0' && rest_.front() <= '9'; }

  bool Take(std::string_view text) {
    if (!rest_.starts_with(text)) return false;
    rest_.remove_prefix(text.size());
    return true;
  }
  void Need(std::string_view text) { failed_ |= !Take(text); }

  int Number(int digits_min, int digits_max, int value_max) {
    int value = 0;
    int digits = 0;
    for (; digits < digits_max && AtDigit(); ++digits, rest_.remove_prefix(1)) value = value * 10 + rest_.front() - '0';
    failed_ |= digits < digits_min || value > value_max;
    return value;
  }

 private:
  std::string_view rest_;
  bool failed_ = false;
};

chrono::year_month_day ReadDate(Cursor& cursor) {
  const chrono::year year(cursor.Number(4, 4, 9999));
  cursor.Need("-");
  const int month = cursor.Number(1, 2, 12);
  cursor.Need("-");
  return year / month / cursor.Number(1, 2, 31);
}

Duration ReadClock(Cursor& cursor) {
  Duration time = chrono::hours(cursor.Number(1, 2, 23));
  cursor.Need(":");
  time += chrono::minutes(cursor.Number(1, 2, 59));
  if (cursor.Take(":")) time += chrono::seconds(cursor.Number(1, 2, 60));
  return time;
}

Duration ReadFraction(Cursor& cursor) {
  Duration fraction{};
  for (unsigned micros = 100'000; cursor.AtDigit(); micros /= 10) fraction += 1us * micros * cursor.Number(1, 1, 9);
  return fraction;
}

Duration ReadOffset(Cursor& cursor) {
  if (cursor.Take("Z") || cursor.Take("z")) return {};
  cursor.Take(" ");
  if (cursor.done() || cursor.Take("UTC")) return {};
  const bool west = cursor.Take("-");
  if (!west) cursor.Need("+");
  Duration offset = chrono::hours(cursor.Number(2, 2, 23));
  if (cursor.Take(":") || !cursor.done()) offset += chrono::minutes(cursor.Number(2, 2, 59));
  return west ? -offset : offset;
}

}  // namespace

[[gnu::flatten]] std::optional<ClientTime> ParseTime(std::string_view text) {
  Cursor cursor(text);
  const chrono::year_month_day date = ReadDate(cursor);
  if (cursor.failed() || !date.ok()) return std::nullopt;
  ClientTime parsed{.time = chrono::sys_days(date)};
  if (cursor.Take("T") || cursor.Take("t") || cursor.Take(" ")) {
    parsed.time += ReadClock(cursor);
    parsed.has_fraction = (cursor.Take(".") || cursor.Take(",")) && cursor.AtDigit();
    if (parsed.has_fraction) parsed.time += ReadFraction(cursor);
    parsed.time -= ReadOffset(cursor);
  }
  if (cursor.failed() || !cursor.done() || !InRange(parsed.time)) return std::nullopt;
  return parsed;
}

WallTime CorrectTime(WallTime time, WallTime sent_at, WallTime received_at) {
  const Duration lag = received_at - sent_at;
  const bool clock_is_wrong = lag < -kAheadMax || lag > kBehindMax;
  const bool is_history = sent_at - time > kBehindMax;
  if (!clock_is_wrong || is_history) return time;
  return InRange(time + lag) ? time + lag : received_at;
}

}  // namespace oncelog::tracking
