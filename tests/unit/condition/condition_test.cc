#include "condition/condition.h"

#include <random>

#include "absl/strings/str_cat.h"
#include "support/checks.h"

namespace oncelog::condition {
namespace {

using testing::Must;

constexpr std::string_view kEvent = R"({"event":"Order Completed","huge":1e999,"version":3,"not":1,)"
                                    R"("properties":{"total":19.5,"id":9007199254740993,"max":18446744073709551615,)"
                                    R"("long":123456789012345678901234567890,"gift":true,"coupon":null,"count":"7",)"
                                    R"("order id":"a\"b","caf\u00e9":"é","twice":1,"twice":2,"tags":["new",5],)"
                                    R"("products":[{"sku":"A","price":3},{"sku":"B","price":30}]},)"
                                    R"("context":{"app":{"version":"7.10.0"}}})";

bool Holds(std::string_view text, std::string_view event = kEvent) {
  Subject subject;
  subject.Reset(event);
  return Must(Condition::Parse(text)).Matches(subject);
}

std::string ErrorOf(std::string_view text) { return std::string(Condition::Parse(text).status().message()); }

TEST_CASE("Conditions that hold") {
  for (const std::string_view text : {
           R"(event == "Order Completed")",
           R"(event startsWith 'Order' and event endsWith "ted" && event contains "r C")",
           R"(event matches '^\w+ Comp' and event > "Order")",
           "properties.total > 19 and properties.total <= 19.5 and properties.total == 1.95e1",
           "properties.id == 9007199254740993 and properties.id > 9007199254740992.0",
           "properties.max > 18446744073709551614 and properties.max > -1",
           "properties.long > 123456789012345678901234567889 and huge > 1e300 and version < 1e300",
           "properties.gift == true and properties.coupon == null and exists(properties.coupon)",
           R"(properties["order id"] == "a\"b" and properties.café == "\u00e9" and ["not"] == 1)",
           "properties.twice == 2 and version == 3.0",
           R"(properties.tags contains "new" and properties.tags contains 5 and properties.tags[1] == 5)",
           R"(properties.products[*].price > 10 and properties.products[0].sku in [1, "A"])",
           R"(missing != 1 and missing not in [1] and not missing > 1 and event not contains "x")",
           "version == 3 or version == 4 and version == 5",
           R"(version(context.app.version) > "7.9.1" and version(version) in ["2", "3.0"])",
       }) {
    CAPTURE(text);
    CHECK(Holds(text));
  }
}

TEST_CASE("Conditions that do not hold") {
  for (const std::string_view text : {
           "properties.id == 9007199254740992",
           "properties.count == 7 or properties.count > 1 or properties.total == '19.5'",
           "missing == null or missing < 1 or missing >= 1 or exists(event.deeper) or exists(properties[0])",
           "properties == '' or properties.total contains '9' or properties.tags contains 'ne'",
           "properties.twice == 1 or properties.products[2].sku == 'A' or properties.products[*].sku != 'B'",
           "(version == 3 or version == 4) and version == 5",
           "context.app.version > '7.9.1' or version(event) >= '0' or version(missing) < '1'",
       }) {
    CAPTURE(text);
    CHECK_FALSE(Holds(text));
  }
}

TEST_CASE("Versions are ordered as Semantic Versioning has it") {
  const std::vector<std::string> rising = {
      "0.9",     "1.0.0-alpha", "1.0.0-alpha.1", "1.0.0-alpha.beta",       "1.0.0-beta.2", "1.0.0-beta.11", "v1.0.0+7",
      "1.0.0.1", "1.9 (44)",    "1.010",         "99999999999999999999999"};
  for (std::size_t left = 0; left < rising.size(); ++left) {
    for (std::size_t right = 0; right < rising.size(); ++right) {
      const std::string event = absl::StrCat(R"({"v":")", rising[left], R"("})");
      CHECK(Holds(absl::StrCat("version(v) < '", rising[right], "'"), event) == (left < right));
      CHECK(Holds(absl::StrCat("version(v) == '", rising[right], "'"), event) == (left == right));
    }
  }
}

TEST_CASE("An error names its column and cause") {
  CHECK(ErrorOf("") == "column 1: expected a field, but the text ends");
  CHECK(ErrorOf("é = 1").starts_with("column 3: expected ==, "));
  CHECK(ErrorOf("a == b") == "column 6: expected a string in quotes, a number, true, false or null, found `b`");
  CHECK(ErrorOf("a == 'b") == "column 6: this string has no closing quote");
  CHECK(ErrorOf("(a == 1") == "column 8: expected `)`, but the text ends");
  CHECK(ErrorOf("a == 1 b") == "column 8: expected `and`, `or` or the end, found `b`");
  CHECK(ErrorOf("a < true") == "column 5: only numbers and strings have an order");
  CHECK(ErrorOf("version(a) > 7.10.0").starts_with("column 14: expected a version in quotes"));
  CHECK(ErrorOf("a matches '('").starts_with("column 11: bad pattern"));
  CHECK(ErrorOf(R"(a matches "\d")").starts_with("column 11: this string has an unknown escape"));
}

TEST_CASE("Limits are kept") {
  const auto nested = [](int depth) { return std::string(depth, '(') + "a == 1" + std::string(depth, ')'); };
  CHECK(Holds(nested(kNestingMax), R"({"a":1})"));
  CHECK(ErrorOf(nested(kNestingMax + 1)).contains("nested more than"));
  CHECK(ErrorOf(std::string(kTextBytesMax, '!')).contains("nested more than"));
  CHECK(ErrorOf(std::string(kTextBytesMax + 1, ' ')).contains("longer than"));
  CHECK(ErrorOf("a matches '.{1000}'").contains("too large"));
  std::string patterns = "a matches 'a'";
  for (int count = 0; count < kPatternsMax; ++count) patterns += " or a matches 'a'";
  CHECK(ErrorOf(patterns).contains("more than 16 patterns"));
}

TEST_CASE("One subject serves many reads and many events") {
  Subject subject;
  subject.Reset(kEvent);
  CHECK(subject.Text(Must(ParsePath("context.app.version"))) == "7.10.0");
  CHECK(subject.Text(Must(ParsePath("properties.id"))) == "9007199254740993");
  CHECK(subject.Text(Must(ParsePath("properties.coupon"))) == std::nullopt);
  CHECK(subject.Text({"properties"}) == std::nullopt);
  for (const std::string_view broken : {"", "7", R"({"event":)", R"({"a" 1,"event":"x"})"}) {
    subject.Reset(broken);
    CHECK(subject.Text({"event"}) == std::nullopt);
    CHECK(Condition().Matches(subject));
  }
  subject.Reset(R"({"event":"Next"})");
  CHECK(subject.Text({"event"}) == "Next");
}

TEST_CASE("A damaged condition is refused with a column, or is the opposite of its negation") {
  std::mt19937 random(4);
  const std::string whole = R"(!(properties.tags[*] in ["new", 5.0e0] || version(a) >= '1.2') and event matches "O")";
  for (int round = 0; round < 2'000; ++round) {
    std::string text = whole;
    text[random() % text.size()] = whole[random() % whole.size()];
    text.erase(random() % text.size(), random() % 3);
    CAPTURE(text);
    if (Condition::Parse(text).ok()) {
      REQUIRE(Holds(text) != Holds("not (" + text + ")"));
    } else {
      REQUIRE(ErrorOf(text).starts_with("column "));
    }
  }
}

}  // namespace
}  // namespace oncelog::condition
