#include "absl/strings/str_join.h"
#include "event/entry.h"
#include "fixture.h"
#include "tracking/parser.h"

namespace oncelog::tracking {
namespace {

std::string Nested(int levels) { return std::string(levels, '[') + std::string(levels, ']'); }
std::string Text(std::size_t bytes) { return absl::StrCat("\"", std::string(bytes, 'x'), "\""); }
std::string Times(std::size_t count, std::string_view event) { return absl::StrJoin(std::vector(count, event), ","); }

TEST_CASE("a bad event becomes a dead letter with its reason, and its neighbours go on") {
  const std::string too_long = Text(event::kFieldBytesMax + 1);
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"null", "not_an_object"},
      {R"([1, "\x"])", "not_an_object"},
      {R"({"userId":"u"})", "unknown_type"},
      {R"({"type":"Track","userId":"u","event":"e"})", "unknown_type"},
      {R"({"type":"track","userId":"u","event":""})", "missing_name"},
      {R"({"type":"track","userId":null,"anonymousId":"","event":"e"})", "missing_user"},
      {Track(R"(,"event":)" + too_long), "field_too_long"},
      {Track(R"(,"userId":)" + too_long), "field_too_long"},
      {Track(R"(,"messageId":)" + too_long), "field_too_long"},
      {Track(R"(,"p":)" + Text(kMiB)), "too_large"},
      {Track(R"(,"p":)" + Nested(100'000)), "too_deep"},
      {Track(R"(,"p":[undefined])"), "invalid_json"},
      {Track(R"(,"p":01)"), "invalid_json"},
      {Track(R"(,"context":{"a":"\u12"})"), "invalid_json"},
      {Track(R"(,"\q":1)"), "invalid_json"},
  };
  for (const auto& [event, reason] : cases) {
    CAPTURE(event.substr(0, 100));
    const auto stored = Access().Batch(absl::StrCat(Track(), ",", event, ",", Track()));
    REQUIRE(stored.size() == 3);
    CHECK((stored[0].reason + stored[2].reason).empty());
    CHECK(stored[1]["/reason"] == "\"" + reason + "\"");
    CHECK(stored[1]["/stage"] == R"("access")");
  }
}

TEST_CASE("a dead letter holds the event as it came, without the write key") {
  const Stored stored = Access().One(R"({"writeKey":"k", "a": [ 1 ],"b":tru,"source":"s"})", R"(,"context":{"c":1})");
  CHECK(stored["/event"] == R"({"a":[1],"b":"tru","source":"s"})");
}

TEST_CASE("a report of unreadable input is a dead letter that only its id identifies") {
  const auto report = [](std::string_view more) {
    return Access().One(absl::StrCat(R"({"type":"unreadable")", more, "}"));
  };
  const Stored stored = report(R"(,"messageId":"m","detail":"No \"status\".","line":7,"userId":"u","event":"e")");
  CHECK(stored.reason == "unreadable");
  CHECK(stored["/detail"] == R"("No \"status\".")");
  CHECK(stored["/event/line"] == "7");
  CHECK(stored.fingerprint == report(R"(,"messageId":"m","file":"renamed")").fingerprint);
  CHECK(stored.fingerprint != report(R"(,"messageId":"n")").fingerprint);
  CHECK(report("").fingerprint != report("").fingerprint);
  CHECK(report(R"(,"reason":"missing_user")").reason == "missing_user");
  CHECK(report(R"(,"reason":"too_late","detail":7)").reason == "unreadable");
}

TEST_CASE("a dead letter too big for a record is cut") {
  const Stored stored = Access().One(Track(R"(,"p":)" + Text(5 * kMiB)));
  CHECK(stored.reason == "too_large");
  CHECK(stored["/cut"] == "true");
}

TEST_CASE("an event at a limit is delivered, and one past it is not") {
  const Access access{.limits = {.event_bytes = 5000, .nesting = 5}};
  const std::size_t room = 5000 - Track(R"(,"p":"")").size();
  CHECK(access.One(Track(R"(,"p":)" + Text(room))).reason.empty());
  CHECK(access.One(Track(R"(,"p":)" + Text(room + 1))).reason == "too_large");
  CHECK(access.One(Track(R"(,"p":)" + Nested(4))).reason.empty());
  CHECK(access.One(Track(R"(,"p":)" + Nested(5))).reason == "too_deep");
  CHECK(access.One(Track(R"(,"event":)" + Text(event::kFieldBytesMax))).reason.empty());
}

TEST_CASE("an event that outgrows an entry through the batch's context is a dead letter") {
  CHECK(Access().One(Track(), R"(,"context":{"a":)" + Text(event::kBodyBytesMax) + "}").reason == "too_large");
}

TEST_CASE("a body whose events cannot be told apart is refused") {
  for (const std::string_view body :
       {"", "hello", "[]", "{}", R"({"batch":{}})", R"({"batch":[)", R"({"batch":[{}})", R"({"batch":[{},]})",
        R"({"batch":[]}{})", R"({"batch":[{"a":1 2}]})", R"({"batch":[{"a":}]})", R"({"batch":[{"a":"b":1}]})",
        R"({"batch":[{"a":"b}]})", R"({"batch":[{a:1}]})", R"({"batch":[],"context":{"a":tru}})"}) {
    CAPTURE(body);
    CHECK(absl::IsInvalidArgument(Access().TryBody(body).status()));
  }
  CHECK(Access().Batch("").empty());
}

TEST_CASE("a request that would grow out of proportion is refused") {
  const Access access{.limits = {.body_bytes = kMiB}};
  const std::string context = absl::StrCat(R"(],"context":{"a":)", Text(100 * kKiB), "}}");
  CHECK(access.TryBody(R"({"batch":[)" + Times(30, Track()) + context).ok());
  CHECK(absl::IsOutOfRange(access.TryBody(R"({"batch":[)" + Times(50, Track()) + context).status()));
  CHECK(absl::IsOutOfRange(access.TryBody(R"({"batch":[)" + Times(100'000, "0") + "]}").status()));
  const std::string too_many = R"({"batch":[)" + Times(kEventsPerRequestMax + 1, "0") + "]}";
  CHECK(absl::IsOutOfRange(Parser::OfThisThread().ParseBatch(too_many, 64).status()));
}

TEST_CASE("in a list, an event that is not JSON harms no other") {
  const std::string good = Track();
  const std::vector<std::string_view> events = {good, "{\"a\":\n\xFF", "", good};
  const auto stored = testing::Must(Access().Store(Parser::OfThisThread().ParseList(events, 64)));
  CHECK(stored.at(0)["/event"] == R"("Clicked")");
  CHECK(stored.at(1).reason == "invalid_json");
  CHECK(stored.at(1)["/event"] == "\"{\\\"a\\\":\\n\uFFFD\"");
  CHECK(stored.at(2).reason == "not_an_object");
  CHECK(stored.at(3)["/event"] == R"("Clicked")");
}

}  // namespace
}  // namespace oncelog::tracking
