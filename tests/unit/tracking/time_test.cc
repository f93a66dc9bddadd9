#include "absl/time/time.h"

#include <random>

#include "fixture.h"
#include "tracking/event_time.h"

namespace oncelog::tracking {
namespace {

using std::chrono::days;

std::string Parsed(std::string_view text) {
  const std::optional<ClientTime> parsed = ParseTime(text);
  return parsed ? FormatTime(parsed->time) : "unusable";
}

std::string Quoted(WallTime time) { return "\"" + FormatTime(time) + "\""; }
std::string Stamp(std::string_view name, WallTime time) { return absl::StrCat(",\"", name, "\":", Quoted(time)); }

std::string TimestampOf(std::string_view members, std::string_view beside = "") {
  return Access().One(Track(members), beside)["/timestamp"];
}

TEST_CASE("the spellings of real clients are understood") {
  for (const std::string_view text : {"2020-03-04T05:06:07Z", "2020-03-04t05:06:07.000z", "2020-03-04 05:06:07",
                                      "2020-3-4T5:06:07Z", "2020-03-04T07:06:07+02:00", "2020-03-03T23:36:07-0530",
                                      "2020-03-04 06:06:07 +01", "2020-03-04 05:06:07 UTC"}) {
    CHECK(Parsed(text) == "2020-03-04T05:06:07.000Z");
  }
  CHECK(Parsed("2020-03-04T05:06:07.123456789Z") == "2020-03-04T05:06:07.123456Z");
  CHECK(Parsed("2020-03-04") == "2020-03-04T00:00:00.000Z");
  CHECK(Parsed("2016-12-31T23:59:60Z") == "2017-01-01T00:00:00.000Z");
  for (const std::string_view text : {"", "today", "1583298367", "2021-02-29", "2020-13-01", "2020-03-04T24:00:00Z",
                                      "2020-03-04T05:06:07Zx", "0000-01-01T00:00:00+01:00", "9999-12-31T23:59:60Z"}) {
    CHECK(Parsed(text) == "unusable");
  }
}

TEST_CASE("any time that Abseil writes is read back") {
  std::mt19937_64 random(1);
  for (int i = 0; i < 2000; ++i) {
    const auto micros = static_cast<std::int64_t>(random() % 250'000'000'000'000'000);
    const absl::TimeZone zone = absl::FixedTimeZone((static_cast<int>(random() % 1600) - 800) * 60);
    REQUIRE(Parsed(absl::FormatTime(absl::FromUnixMicros(micros), zone)) == FormatTime(FromMicros(micros)));
  }
}

TEST_CASE("a time is moved only where sentAt proves the clock wrong") {
  for (const Duration error : std::initializer_list<Duration>{0s, 1min, -3h, -days(28)}) {
    CHECK(TimestampOf(Stamp("timestamp", kNow + error - 5s), Stamp("sentAt", kNow + error)) ==
          Quoted(kNow + error - 5s));
  }
  for (const Duration error : std::initializer_list<Duration>{1min + 1ms, days(400), -days(28) - 1ms}) {
    const Stored stored = Access().One(Track(Stamp("timestamp", kNow + error - 5s)), Stamp("sentAt", kNow + error));
    CHECK(stored["/timestamp"] == Quoted(kNow - 5s));
    CHECK(stored["/originalTimestamp"] == Quoted(kNow + error - 5s));
  }
}

TEST_CASE("the batch's sentAt counts, else the event's own") {
  const std::string members = Stamp("originalTimestamp", kNow + 1h) + Stamp("sentAt", kNow + 1h);
  CHECK(TimestampOf(members) == Quoted(kNow));
  CHECK(TimestampOf(members, Stamp("sentAt", kNow + 2h)) == Quoted(kNow - 1h));
}

TEST_CASE("an event that is marked as history keeps its time whatever its sentAt") {
  const std::string old = Track(R"(,"timestamp":"2020-01-01T00:00:00Z","sentAt":"2020-01-01T00:00:01Z")");
  CHECK(Access().One(old)["/timestamp"] == R"("2027-01-01T11:59:59.000Z")");
  CHECK(Access().One(old, R"(,"context":{"historical":true})")["/timestamp"] == R"("2020-01-01T00:00:00.000Z")");
}

TEST_CASE("history, and a timestamp beside an originalTimestamp, are never moved") {
  const std::string wrong_clock = Stamp("sentAt", kNow + 1h);
  CHECK(TimestampOf(Stamp("timestamp", kNow - days(900))) == Quoted(kNow - days(900)));
  CHECK(TimestampOf(Stamp("timestamp", kNow - days(900)), wrong_clock) == Quoted(kNow - days(900)));
  const Stored both =
      Access().One(Track(Stamp("timestamp", kNow - 1s) + Stamp("originalTimestamp", kNow)), wrong_clock);
  CHECK(both["/timestamp"] == Quoted(kNow - 1s));
  CHECK(both["/originalTimestamp"] == Quoted(kNow));
}

TEST_CASE("an event with no usable time gets receivedAt, and keeps the raw value") {
  const Stored none = Access().One(Track(), Stamp("timestamp", kNow - 1h));
  CHECK(none["/timestamp"] == Quoted(kNow));
  CHECK(none["/originalTimestamp"] == Quoted(kNow));
  const Stored odd = Access().One(Track(R"(,"timestamp":12.5)"));
  CHECK(odd["/timestamp"] == Quoted(kNow));
  CHECK(odd["/originalTimestamp"] == "12.5");
  CHECK(TimestampOf(R"(,"timestamp":"9999-01-01","sentAt":"0001-01-01")") == Quoted(kNow));
}

}  // namespace
}  // namespace oncelog::tracking
