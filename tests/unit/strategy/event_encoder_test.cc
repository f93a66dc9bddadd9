#include "strategy/event_encoder.h"

#include "absl/strings/str_cat.h"
#include "oncelog/v1/strategy.pb.h"
#include "support/checks.h"

namespace oncelog::strategy {
namespace {

v1::Event Decoded(std::string_view body, WallTime timestamp = {}) {
  v1::Event event;
  REQUIRE(event.ParseFromString(EncodeEvent({.timestamp = timestamp, .name = "N", .message_id = "m", .body = body})));
  return event;
}

v1::Value ValueOf(std::string_view json) {
  const v1::Event event = Decoded(absl::StrCat(R"({"properties":{"v":)", json, R"(,"after":1}})"));
  REQUIRE(event.properties().size() == 2);
  return event.properties().at("v");
}

TEST_CASE("no number loses a digit") {
  CHECK(ValueOf("-9223372036854775808").int_value() == INT64_MIN);
  CHECK(ValueOf("9007199254740993").int_value() == 9007199254740993);
  CHECK(ValueOf("18446744073709551615").uint_value() == UINT64_MAX);
  CHECK(ValueOf("0").has_int_value());
  CHECK(ValueOf("-1.5e3").double_value() == -1500);
  for (const char* huge : {"18446744073709551616", "-9223372036854775809", "1e999"}) {
    CHECK(ValueOf(huge).json_value() == huge);
  }
}

TEST_CASE("strings of any length and spelling arrive unescaped") {
  for (const std::size_t length : {0, 110, 127, 128, 16'383, 16'384, 3'000'000}) {
    const std::string text(length, 'x');
    CHECK(ValueOf(absl::StrCat("[[\"", text, "\"]]")).list_value().values(0).list_value().values(0).string_value() ==
          text);
  }
  CHECK(ValueOf(R"({"\u00e9\"":"\ud83d\ude00\n"})").object_value().fields().at("é\"").string_value() == "😀\n");
}

TEST_CASE("an event nested past what Protobuf reads still parses inside a response") {
  std::string json = "1";
  for (int level = 0; level < 200; ++level) json = absl::StrCat(R"({"a":)", json, "}");
  v1::SubscribeResponse response;
  *response.add_events() = Decoded(absl::StrCat(R"({"properties":)", json, "}"));
  REQUIRE(response.ParseFromString(response.SerializeAsString()));
  const v1::Value* value = &response.events(0).properties().at("a");
  std::size_t levels = 1;
  for (; value->has_object_value(); ++levels) value = &value->object_value().fields().at("a");
  CHECK(value->json_value() == json.substr(5 * levels, json.size() - 6 * levels));
}

TEST_CASE("members of an unexpected kind are kept") {
  const v1::Event event =
      Decoded(R"({"event":"N","messageId":"m","userId":42,"anonymousId":null,"properties":[1],"x":false})");
  CHECK(event.user_id() == "42");
  CHECK(event.other().size() == 3);
  CHECK(event.other().at("properties").list_value().values_size() == 1);
  CHECK(event.other().at("x").has_bool_value());
}

TEST_CASE("a time before 1970 has positive nanoseconds") {
  const auto time = Decoded(R"({"a":1})", FromMicros(-250'000)).timestamp();
  CHECK(time.seconds() == -1);
  CHECK(time.nanos() == 750'000'000);
}

}  // namespace
}  // namespace oncelog::strategy
