#include "config/values.h"

#include "config/address.h"
#include "support/checks.h"

namespace oncelog::config {
namespace {

using testing::Must;

absl::StatusOr<Duration> AnyDuration(std::string_view text) { return ParseDuration(text, 1us, 100'000h); }
absl::StatusOr<std::uint64_t> AnySize(std::string_view text) { return ParseSize(text, 1, 10'000 * kGiB); }

absl::StatusOr<std::string> Expand(std::string_view text) {
  return Substitute(text, [](const std::string& name) -> std::optional<std::string> {
    if (name == "HOST") return "kafka";
    if (name == "EMPTY") return "";
    if (name == "NESTED") return "${HOST}";
    return std::nullopt;
  });
}

TEST_CASE("durations are read as people type them") {
  CHECK(Must(AnyDuration("250ms")) == 250ms);
  CHECK(Must(AnyDuration("30 s")) == 30s);
  CHECK(Must(AnyDuration("1h30m")) == 90min);
  CHECK(Must(AnyDuration("1.5 Hours")) == 90min);
  CHECK(Must(AnyDuration("28d")) == 28 * 24h);
  CHECK(Must(AnyDuration("2 weeks")) == 14 * 24h);
}

TEST_CASE("a duration without a clear meaning is refused") {
  for (const char* text :
       {"", "30", "s", "-5s", "1M", "1,5h", "1e3s", "5s 3", "nan", "1 month", "999999999999999999d"}) {
    CAPTURE(text);
    CHECK_FALSE(AnyDuration(text).ok());
  }
}

TEST_CASE("sizes tell decimal units from binary ones") {
  CHECK(Must(AnySize("4096")) == 4096);
  CHECK(Must(AnySize("500MB")) == 500'000'000);
  CHECK(Must(AnySize("10GiB")) == 10 * kGiB);
  CHECK(Must(AnySize("1.5 gib")) == 1536 * kMiB);
  CHECK(Must(AnySize("512Mi")) == 512 * kMiB);
  CHECK(Must(AnySize("1_000_000")) == 1'000'000);
  for (const char* text : {"", "GiB", "-1", "1.500", "1,000", "1GiB 2MiB", "5 parsecs", "99999999999999999999TiB"}) {
    CAPTURE(text);
    CHECK_FALSE(AnySize(text).ok());
  }
}

TEST_CASE("limits are inclusive and named in the refusal") {
  CHECK(ParseSize("3MiB", kKiB, 3 * kMiB).ok());
  CHECK(ParseSize("3145729", kKiB, 3 * kMiB).status().message().starts_with("a size from 1KiB to 3MiB"));
  CHECK(ParseDuration("1s", 1s, 14 * 24h).ok());
  CHECK(ParseDuration("999ms", 1s, 14 * 24h).status().message().starts_with("a duration from 1s to 14d"));
}

TEST_CASE("a start is a word, a date or a time") {
  CHECK(Must(ParseStart("earliest")).kind == Start::Kind::kEarliest);
  CHECK(Must(ParseStart("Latest")).kind == Start::Kind::kLatest);
  CHECK(FormatTime(Must(ParseStart("2027-01-31")).time) == "2027-01-31T00:00:00.000Z");
  CHECK(FormatTime(Must(ParseStart("2027-01-31T08:00:00.25+08:00")).time) == "2027-01-31T00:00:00.250Z");
  CHECK(FormatTime(Must(ParseStart("2027-01-31T08:00:00Z")).time) == "2027-01-31T08:00:00.000Z");
  CHECK(FormatTime(Must(ParseStart("2027-01-31 08:00")).time) == "2027-01-31T08:00:00.000Z");
  for (const char* text : {"", "01/02/2027", "01-02-27", "2027-02-30", "infinite-future", "1800000000"}) {
    CAPTURE(text);
    CHECK_FALSE(ParseStart(text).ok());
  }
}

TEST_CASE("variables are replaced once") {
  CHECK(Must(Expand("${HOST}:9092,${HOST}:9093")) == "kafka:9092,kafka:9093");
  CHECK(Must(Expand("${UNSET:-a:b} ${EMPTY:-c} ${HOST:-d}${UNSET:-}${EMPTY}")) == "a:b c kafka");
  CHECK(Must(Expand("${NESTED}")) == "${HOST}");
  CHECK(Must(Expand("$page $${HOST} $")) == "$page ${HOST} $");
  CHECK(Expand("${UNSET}").status().message().contains("UNSET is not set"));
  for (const char* text : {"${HOST", "${}", "${A B}", "${UNSET:-${HOST}}"}) CHECK_FALSE(Expand(text).ok());
}

TEST_CASE("addresses know who can reach them") {
  for (const char* text : {"127.0.0.1:80", "127.9.9.9:80", "localhost:80", "[::1]:80"}) {
    CHECK(Must(Address::Parse(text)).loopback());
  }
  for (const char* text : {"0.0.0.0:80", "[::]:80", "10.0.0.1:80", "127.0.0.1.example.com:80"}) {
    CHECK_FALSE(Must(Address::Parse(text)).loopback());
  }
  for (const char* text : {"8080", ":8080", "host", "host:", "host:65536", "::1:80", "300.0.0.1:80", "http://a:80"}) {
    CAPTURE(text);
    CHECK_FALSE(Address::Parse(text).ok());
  }
  CHECK(Must(Address::Parse("0.0.0.0:80")).Dialable() == "127.0.0.1:80");
  CHECK(Must(Address::Parse("[::]:80")).Dialable() == "[::1]:80");
}

TEST_CASE("a proxy is an address or a range") {
  for (const char* text : {"10.0.0.1", "10.0.0.0/8", "::1", "fd00::/64"}) CHECK(CheckAddressRange(text).ok());
  for (const char* text : {"", "proxy", "10.0.0.0/33", "10.0.0.0/", "10.0/8"})
    CHECK_FALSE(CheckAddressRange(text).ok());
}

}  // namespace
}  // namespace oncelog::config
