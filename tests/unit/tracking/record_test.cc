#include "fixture.h"
#include "tracking/parser.h"
#include "tracking/pixel.h"

namespace oncelog::tracking {
namespace {

using testing::Must;

TEST_CASE("a record is the client's members, without the write key, and five more") {
  const Stored stored = Access().One(Track(R"(,"messageId":"m-1","writeKey":"k","timestamp":"2027-01-01T11:00:00Z")"));
  CHECK(stored.record ==
        R"({"userId":"u-1","event":"Clicked","messageId":"m-1","type":"track",)"
        R"("originalTimestamp":"2027-01-01T11:00:00Z","fingerprint":"a40141f4830ffdd8339862c230d1f1c6",)"
        R"("source":"shop","receivedAt":"2027-01-01T12:00:00.000Z",)"
        R"("timestamp":"2027-01-01T11:00:00.000Z"})");
}

TEST_CASE("values keep their spelling") {
  const std::string values =
      R"("p":[18446744073709551615,-123456789012345678901234567890,1.10,1e+999,-0,"\u00e9\/\u0000"])";
  CHECK(Access().One(Track("," + values)).record.contains(values));
}

TEST_CASE("a pretty-printed event comes out on one line, and its strings keep their spaces") {
  const Stored stored =
      Access().One("{\r\n \"type\" : \"page\",\n\t\"userId\": 7 ,\n \"p\": { \"a b\": [ 1 , \" \" ] }\n}");
  CHECK(stored.record.starts_with(R"({"userId":7,"p":{"a b":[1," "]},)"));
}

TEST_CASE("the user is userId, else anonymousId; null and empty ids are absent, and numbers count") {
  const Access access;
  const auto user = [&](std::string_view id) {
    return access.One(absl::StrCat(R"({"type":"page","anonymousId":"anon","userId":)", id, "}")).user;
  };
  CHECK(user(R"("caf\u00e9")") == "café");
  CHECK(user("9007199254740993") == "9007199254740993");
  for (const std::string_view absent : {"null", R"("")", "{}", "true", "NaN"}) CHECK(user(absent) == "anon");
}

TEST_CASE("types other than track have fixed names") {
  for (const std::string type : {"page", "screen", "identify", "group", "alias"}) {
    CHECK(Access().One(R"({"userId":"u","event":"x","type":")" + type + "\"}").name == "$" + type);
  }
}

TEST_CASE("a single event takes its route's type unless it names one, and may carry the write key") {
  Access access;
  access.arrival.route_type = "screen";
  Parser& parser = Parser::OfThisThread();
  const auto upload = parser.ParseEvent("\xEF\xBB\xBF {\"userId\":\"u\",\"write\\u004bey\":\"k\\/1\"}\n", 64);
  CHECK(Must(upload)->write_key == "k/1");
  const Stored stored = Must(access.Store(upload)).at(0);
  CHECK(stored["/type"] == R"("screen")");
  CHECK(stored["/writeKey"] == "absent");
  CHECK(Must(access.Store(parser.ParseEvent(Track(), 64))).at(0).name == "Clicked");
}

TEST_CASE("of two members that access acts on, the last counts and stays") {
  const Stored stored = Access().One(Track(R"(,"user\u0049d":"u-2","writeKey":"secret","writeKey":"secret")"));
  CHECK(stored.user == "u-2");
  CHECK(stored["/userId"] == R"("u-2")");
  CHECK_FALSE(stored.record.contains("secret"));
}

TEST_CASE("a client's own source, fingerprint and receivedAt are kept under other names") {
  const Stored stored = Access().One(Track(R"(,"source":"ad","fingerprint":1,"receivedAt":null,"originalSource":"x")"));
  CHECK(stored["/source"] == R"("shop")");
  CHECK(stored["/originalSource"] == R"("x")");
  CHECK(stored["/originalSource_"] == R"("ad")");
  CHECK(stored["/originalFingerprint"] == "1");
  CHECK(stored["/originalReceivedAt"] == "null");
}

TEST_CASE("broken characters and numbers that JSON lacks are mended") {
  const auto mended = [](std::string_view value) { return Access().One(Track(absl::StrCat(R"(,"p":)", value)))["/p"]; };
  CHECK(mended(R"("\ud83d|\ude00|\ud83d\ude00|\ud83d\ud83d\ude00|\\ud83d")") ==
        "\"\uFFFD|\uFFFD|😀|\uFFFD😀|\\\\ud83d\"");
  CHECK(mended("\"\xF0\x9F\x98|\xFF|\xC0\x80|\xED\xA0\x80|é\"") ==
        "\"\uFFFD|\uFFFD|\uFFFD\uFFFD|\uFFFD\uFFFD\uFFFD|é\"");
  CHECK(mended("\"a\tb\nc\"") == R"("a\tb\nc")");
  CHECK(mended(R"([NaN, Infinity,{"a":-Infinity},"NaN"])") == R"([null,null,{"a":null},"NaN"])");
  CHECK(mended("NaN") == "null");
}

TEST_CASE("the batch's context and integrations are merged in, and the event wins") {
  const std::string events = absl::StrCat(Track(R"(,"context":{"\u0061":1},"integrations":null)"), ",", Track(), ",",
                                          Track(R"(,"context":"text")"));
  const auto stored =
      Access().Batch(events, R"(,"context": {"a": 0, "b": [ 2 ], "a": 3},"integrations":{"All":false})");
  CHECK(stored.at(0)["/context"] == R"({"a":1,"b":[2]})");
  CHECK(stored.at(0)["/integrations"] == R"({"All":false})");
  CHECK(stored.at(1)["/context"] == R"({"a":3,"b":[2]})");
  CHECK(stored.at(2)["/context"] == R"("text")");
}

TEST_CASE("an identify call without traits takes those of its context") {
  const Access access;
  const std::string start = R"({"type":"identify","userId":"u","context":{"traits":{"a": 1}})";
  CHECK(access.One(start + "}")["/traits"] == R"({"a":1})");
  CHECK(access.One(start + R"(,"traits":{"b":2}})")["/traits"] == R"({"b":2})");
  CHECK(access.One(Track(R"(,"context":{"traits":{"a":1}})"))["/traits"] == "absent");
}

TEST_CASE("a missing context.ip is filled in only for devices and direct events") {
  Access access;
  const std::string ip = R"("203.0.113.7")";
  CHECK(access.One(Track())["/context"] == "absent");
  CHECK(access.One(Track(R"(,"context":{"direct":true})"))["/context/ip"] == ip);
  CHECK(access.One(Track(), R"(,"context":{"direct":true})")["/context/ip"] == ip);
  CHECK(access.One(Track(R"(,"context":{"direct":false})"), R"(,"context":{"direct":true})")["/context/ip"] ==
        "absent");
  access.arrival.from_device = true;
  CHECK(access.One(Track())["/context/ip"] == ip);
  CHECK(access.One(Track(R"(,"context":{"ip":"0.0.0.0"})"))["/context"] == R"({"ip":"0.0.0.0"})");
}

TEST_CASE("a pixel's event is its data, in either base64 alphabet, or its dotted parameters") {
  for (const std::string_view data : {"eyJhIjoiPz8+Pj4/In0=", "eyJhIjoiPz8-Pj4_In0", "eyJhIjoiPz8 Pj4/In0"}) {
    CHECK(Must(PixelBody({{"writeKey", "k"}, {"data", data}})) == R"({"a":"??>>>?"})");
  }
  CHECK(absl::IsInvalidArgument(PixelBody({{"data", "***"}}).status()));
  CHECK(Must(PixelBody({{"p.b.c", "1"}, {"userId", "\""}, {"p.a", "2"}, {"p.b.d", "3"}, {"q.a", ""}})) ==
        R"({"p":{"a":"2","b":{"c":"1","d":"3"}},"q":{"a":""},"userId":"\""})");
  CHECK(Must(PixelBody({})) == "{}");
}

}  // namespace
}  // namespace oncelog::tracking
