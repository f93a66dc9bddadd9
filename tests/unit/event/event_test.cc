#include <random>
#include <regex>

#include "absl/strings/str_replace.h"
#include "absl/time/time.h"
#include "event/record.h"
#include "event/selection.h"
#include "support/checks.h"

namespace oncelog::event {
namespace {

const Entry kEntry{.fingerprint = {.high = 0xAB, .low = 1},
                   .received_at = FromMicros(1'798'761'600'123'000),
                   .timestamp = FromMicros(1),
                   .source = "sh\"op",
                   .name = "订单 完成",
                   .user = "u1",
                   .message_id = "m1",
                   .body = R"({"a":1})"};

TEST_CASE("an entry reads back, and no part of one passes for whole") {
  std::string bytes;
  AppendEntry(bytes, kEntry);
  Entry entry;
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    std::string_view part(bytes.data(), size);
    REQUIRE_FALSE(TakeEntry(part, entry));
  }
  std::string_view whole = bytes;
  REQUIRE(TakeEntry(whole, entry));
  CHECK(whole.empty());
  CHECK(entry.name == kEntry.name);
  std::string record;
  AppendQueueRecord(record, entry);
  CHECK(record == R"({"a":1,"fingerprint":"00000000000000ab0000000000000001","source":"sh\"op",)"
                  R"("receivedAt":"2027-01-01T00:00:00.123Z","timestamp":"1970-01-01T00:00:00.000001Z"})");
}

TEST_CASE("a dead letter too big for a record is cut between characters, and says so") {
  std::string big = "\"";
  while (big.size() < kBodyBytesMax) big += "\U0001F600";
  const std::string body = DeadLetterBody("too_large", "why", big + "\"");
  CHECK(body.size() < 100 * kKiB);
  CHECK(body.ends_with("\U0001F600\",\"cut\":true}"));
  CHECK(DeadLetterBody("r", "d", "[1]") == R"({"reason":"r","detail":"d","event":[1]})");
}

TEST_CASE("times are written as a date library writes them") {
  std::mt19937_64 random(1);
  for (int i = 0; i < 2000; ++i) {
    const std::int64_t micros =
        std::uniform_int_distribution<std::int64_t>(-62'167'219'200'000'000, 253'402'300'799'000'000)(random);
    const char* format = micros % 1000 == 0 ? "%E4Y-%m-%dT%H:%M:%E3SZ" : "%E4Y-%m-%dT%H:%M:%E6SZ";
    REQUIRE(FormatTime(FromMicros(micros)) ==
            absl::FormatTime(format, absl::FromUnixMicros(micros), absl::UTCTimeZone()));
  }
}

TEST_CASE("patterns match as the same regular expression would") {
  std::mt19937 random(1);
  const auto text = [&](std::string_view letters) {
    std::string made(random() % 7, ' ');
    for (char& letter : made) letter = letters[random() % letters.size()];
    return made;
  };
  for (int i = 0; i < 2000; ++i) {
    const std::string pattern = text("ab*");
    const std::string name = text("ab");
    CAPTURE(pattern, name);
    REQUIRE(Matches(pattern, name) == std::regex_match(name, std::regex(absl::StrReplaceAll(pattern, {{"*", ".*"}}))));
  }
}

TEST_CASE("no user's selection takes the events of verify") {
  CHECK(Selection{.events = {"*"}}.Wants("shop", "x"));
  CHECK_FALSE(Selection{.events = {"*"}}.Wants(kVerifySource, "x"));
  CHECK_FALSE(Selection{.events = {"*"}, .sources = {"site"}}.Wants("shop", "x"));
}

}  // namespace
}  // namespace oncelog::event
