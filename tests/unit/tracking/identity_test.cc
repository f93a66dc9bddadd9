#include <set>

#include "fixture.h"

namespace oncelog::tracking {
namespace {

const std::string kOwnTime = R"(,"timestamp":"2027-01-01T00:00:00.123Z")";

std::string FingerprintOf(std::string_view event, std::string_view beside = "") {
  return Access().One(event, beside).fingerprint;
}

// Stored fingerprints depend on these. They were computed from the rule in docs/api.md by a separate program.
TEST_CASE("the fingerprint rule is frozen") {
  CHECK(FingerprintOf(Track(R"(,"messageId":"m-1")")) == "a40141f4830ffdd8339862c230d1f1c6");
  CHECK(FingerprintOf(R"({"type":"page","anonymousId":42,"messageId":"m-1"})") == "eae9ffa93224e46b2728a3fec9080ca2");
  CHECK(FingerprintOf(Track(R"(,"messageId":"m-1","event":"\u8ba2单 完成")")) == "27fd561001d1e5122c32d53305edf1e7");
  const auto twins = Access().Batch(Track(kOwnTime) + "," + Track(kOwnTime));
  CHECK(twins.at(0).fingerprint == "7b9d1ab2b5a0df62ef0b54b32b0c7bf6");
  CHECK(twins.at(1).fingerprint == "086ec59eafe48de2ad0bee68236292cf");
  CHECK(FingerprintOf(R"({"type":"track","messageId":"m-1"})") == "30ec85627e7d0d476631a9d045b35185");
}

TEST_CASE("with a messageId, only source, id, user and name make the fingerprint") {
  const std::string id = R"(,"messageId":"m")";
  CHECK(FingerprintOf(Track(id)) == FingerprintOf(Track(id + R"(,"p":1)" + kOwnTime), R"(,"messageId":"batch")"));
  Access other;
  other.arrival.source = "blog";
  const std::set<std::string> distinct = {
      FingerprintOf(Track(id)), other.One(Track(id)).fingerprint, FingerprintOf(Track(id + R"(,"userId":"u-2")")),
      FingerprintOf(Track(id + R"(,"event":"Other")")), FingerprintOf(Track(R"(,"messageId":"mu","userId":"-1")"))};
  CHECK(distinct.size() == 5);
}

TEST_CASE("without a messageId, a retry is known by its content and its own sub-second time") {
  const std::string first = FingerprintOf(Track(kOwnTime + R"(,"p":{"a":1})"));
  Access later;
  later.arrival.received_at += 1h;
  later.arrival.from_device = true;
  const std::string retry = Track(kOwnTime + R"(, "p": {"a": 1},"sentAt":"2027-01-01","_metadata":{"retryCount":1})");
  CHECK(later.Batch(Track() + "," + retry, R"(,"sentAt":"2030-01-01")").at(1).fingerprint == first);
  CHECK(FingerprintOf(Track(kOwnTime + R"(,"p":{"a":2})")) != first);
  CHECK(FingerprintOf(Track(kOwnTime + R"(,"p":{"a":1})"), R"(,"context":{"device":2})") != first);
}

TEST_CASE("where a retry cannot be told from a repeat, each gets a fresh fingerprint") {
  for (const std::string& event :
       {Track(), Track(R"(,"messageId":"")"), Track(R"(,"messageId":null)"),
        Track(R"(,"timestamp":"2027-01-01T00:00:00Z")"), std::string("null"), std::string("{}")}) {
    CHECK(FingerprintOf(event) != FingerprintOf(event));
  }
}

TEST_CASE("a retried bad event keeps its fingerprint, and different ones stay apart") {
  const std::string start = R"({"type":"track","messageId":"m")";
  CHECK(FingerprintOf(start + "}") == FingerprintOf(start + R"(,"sentAt":"2027-01-01"})"));
  CHECK(FingerprintOf(start + "}") != FingerprintOf(start + R"(,"p":1})"));
  const std::string nameless = R"({"type":"track","userId":"u")" + kOwnTime + "}";
  CHECK(FingerprintOf(nameless) == FingerprintOf(nameless));
  const std::string id = R"(,"messageId":"m")";
  CHECK(FingerprintOf(Track(id + R"(,"p":tru)")) != FingerprintOf(Track(id)));
}

}  // namespace
}  // namespace oncelog::tracking
