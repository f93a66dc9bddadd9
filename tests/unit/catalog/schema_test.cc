#include "catalog/schema.h"

#include <random>
#include <ranges>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "catalog/change.h"
#include "catalog/infer.h"
#include "support/checks.h"

namespace oncelog::catalog {
namespace {

using testing::Must;
using Texts = std::vector<std::string>;

// Lets JSON be written with single quotes.
std::string J(std::string_view text) { return absl::StrReplaceAll(text, {{"'", "\""}}); }

std::string Faults(std::string_view schema, std::string_view value) {
  const auto add = [](std::string* out, const Violation& one) { absl::StrAppend(out, one.path, " ", one.message); };
  return absl::StrJoin(Must(Schema::Compile(J(schema)))->Check(J(value)), "; ", add);
}

std::string Times(std::size_t count, const std::string& text) { return absl::StrJoin(Texts(count, text), ","); }
std::string AllOf(std::size_t count, const std::string& part) { return "{'allOf':[" + Times(count, part) + "]}"; }

Outcome Replace(const Definition& before, const Definition& after) {
  Snapshot snapshot;
  snapshot.events[before.name] = std::make_shared<const Revision>(before);
  Change change{.puts = {after}};
  return Must(Judge(snapshot, change));
}

std::string Breaks(std::string_view before, std::string_view after) {
  const Outcome outcome = Replace({.name = "A", .schema = J(before)}, {.name = "A", .schema = J(after)});
  return outcome.refused ? absl::StrJoin(outcome.differences.at(0).breaks, "; ") : "";
}

TEST_CASE("the keywords of today's drafts keep their meaning") {
  const std::vector<std::tuple<std::string, Texts, Texts>> cases = {
      {"false", {}, {"1", "{}"}},
      {"{'type':'integer'}", {"1.0", "-0.0", "1e3", "18446744073709551615"}, {"1.5", "'1'"}},
      {"{'const':1,'enum':[1,2]}", {"1", "1.0"}, {"2"}},
      {"{'enum':[{'patternProperties':1,'$ref':'x'}]}", {"{'$ref':'x','patternProperties':1}"}, {"{}"}},
      {"{'exclusiveMinimum':0,'minimum':-5,'exclusiveMaximum':2}", {"0.1", "'x'"}, {"0", "2", "-1"}},
      {"{'minimum':0,'exclusiveMinimum':true}", {"1"}, {"0"}},
      {"{'multipleOf':0.01}", {"19.99", "7"}, {"0.015"}},
      {R"({'pattern':'^\\d{2}$|x'})", {"'12'", "'axb'"}, {"'123'", R"('12\u00003')"}},
      {"{'pattern':'^(a*)*$'}", {"'aaa'"}, {"'" + std::string(100'000, 'a') + "b'"}},
      {"{'format':'date-time','pattern':'Z$'}",
       {"'2028-02-29T23:59:59.5Z'"},
       {"'2027-02-29T00:00:00Z'", "'2027-01-01T00:00:00+01:00'", "'2027-01-01Z'"}},
      {"{'format':'ipv4'}", {"'10.0.0.255'"}, {"'10.0.0.256'"}},
      {"{'format':'email'}",
       {"'ada.l+x@shop.example'", "'a@b'", R"('\"a b\"@[IPv6:::1]')", "7"},
       {"'ada'", "'a..b@c.example'", "'a b@c.example'", "'a@-c.example'", R"('a@c.example\n')"}},
      {"{'format':'uri'}",
       {"'https://u:p@shop.example:8443/a%20b?q=1&r=/#top'", "'mailto:a@b.example'", "'http://[::1]/'", "'app://'"},
       {"'/cart'", "'shop.example'", "'https://shop.example/a b'", "'https://a/%zz'", "'http://a:b/'", "'x:订单'"}},
      {"{'format':'uri-reference'}", {"'/cart?a#b'", "'../a:b'", "''", "'//a/b'", "'a:b'"}, {"'a b'", "'1:b'"}},
      {"{'format':'iri'}", {"'https://例.example/订单'"}, {"'/订单'"}},
      {"{'format':'hostname'}", {"'a-1.example'"}, {"'a_b'", "'a..b'", "'" + std::string(64, 'a') + "'"}},
      {"{'format':'ipv6'}",
       {"'::'", "'1:2:3:4:5:6:7:8'", "'1::8'", "'1:2:3:4:5:6:7::'", "'::ffff:10.0.0.1'"},
       {"'1::2::3'", "'1:2:3:4:5:6:7'", "'1:2:3:4::5:6:7:8'", "'12345::'"}},
      {"{'format':'duration'}", {"'P1Y2M3DT4H5M6S'", "'PT90S'", "'P2W'"}, {"'P'", "'PT'", "'P1H'", "'90s'"}},
      {R"({'pattern':'^[\\u4e00-\\u9FA5]+\\\\u0041$'})", {R"('订单\\u0041')"}, {R"('a\\u0041')", R"('订单\\A')"}},
      {"{'maxLength':2}", {"'订单'"}, {"'abc'"}},
      {"{'prefixItems':[{'type':'string'}],'items':false}", {"['a']", "[]"}, {"[1]", "['a',1]"}},
      {"{'contains':{'const':3},'uniqueItems':true}", {"[1,3]", "5"}, {"[]", "[1]", "[3,3.0]"}},
      {"{'if':{'required':['a']},'then':{'required':['b']},'else':{'required':['c']}}",
       {"{'a':1,'b':1}", "{'c':1}"},
       {"{'a':1,'c':1}", "{'b':1}"}},
      {"{'dependentRequired':{'a':['b']},'dependentSchemas':{'b':{'maxProperties':2}}}",
       {"{'a':1,'b':1}"},
       {"{'a':1}", "{'b':1,'c':1,'d':1}"}},
      {"{'$defs':{'a b':{'type':'string'}},'items':{'$ref':'#/$defs/a%20b','minLength':1}}",
       {"['a']"},
       {"['']", "[1]"}},
      {"{'properties':{'a':{'default':'x'}},'required':['a']}", {"{'a':1}"}, {"{}"}},
      {"{'required':['a'],'additionalProperties':{'type':'string'}}", {"{'a':'x'}"}, {"{'a':1}"}},
      {"{'patternProperties':{'^n':{'type':'number'}},'additionalProperties':{'type':'string'}}",
       {"{'n':1,'s':'x'}"},
       {"{'n':'x'}", "{'s':1}"}},
      {"{'type':'string','required':['a']}", {"'x'"}, {"{}", "1e999"}},
  };
  for (const auto& [schema, good, bad] : cases) {
    CAPTURE(schema);
    for (const std::string& value : good) CHECK(Faults(schema, value).empty());
    for (const std::string& value : bad) CHECK(!Faults(schema, value).empty());
  }
}

TEST_CASE("what cannot be checked is refused by name") {
  std::string doubling = "{'$ref':'#/$defs/0','$defs':{'10':{}";
  for (int i = 0; i < 10; ++i) {
    absl::StrAppend(&doubling, ",'", i, "':{'allOf':[{'$ref':'#/$defs/", i + 1, "'},{'$ref':'#/$defs/", i + 1, "'}]}");
  }
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"{'properties':{'a':{'propertyNames':{}}}}", "schema/properties/a: the keyword \"propertyNames\""},
      {"{'unevaluatedProperties':false}", "unevaluatedProperties"},
      {"{'minlength':1}", "minlength"},
      {"{'format':'e-mail'}", "\"e-mail\" cannot be checked; use a pattern, or date, "},
      {R"({'pattern':'\\ud83d\\ude00'})", "RE2"},
      {"{'properties':{'" + std::string(600, 'a') + "':{'$ref':'#/$defs/a'}},'$defs':{'a':{'properties':{'" +
           std::string(600, 'b') + "':{}}}}}",
       "over 1024 bytes"},
      {AllOf(501, "{'format':'uri'}"), "more than 500 patterns"},
      {AllOf(40, "{'pattern':'" + std::string(1000, 'a') + "'}"), "too large together"},
      {AllOf(60, "{'pattern':'" + Times(10, "a{1000}") + "'}"), "too large together"},
      {AllOf(11, "{'required':[" + Times(1000, "'a'") + "]}"), "required names"},
      {"{'pattern':'(?=a)'}", "RE2"},
      {"{'patternProperties':{'(a{1000}){1000}':{}}}", "RE2"},
      {"{'$ref':'https://schemas.example/a.json'}", "nothing is fetched"},
      {"{'$ref':'#/$defs/a'}", "nothing at"},
      {"{'items':{'$ref':'#'}}", "refers to itself"},
      {"{'type':'text'}", "schema/type"},
      {"{'required':true}", "list of property names"},
      {"{'minLength':-1}", "whole number"},
      {"{'then':{}}", "without `if`"},
      {"{'type':'string','type':'number'}", "comes twice"},
      {std::string(100'000, '[') + std::string(100'000, ']'), "levels"},
      {doubling + "}}", "subschemas"},
  };
  for (const auto& [schema, message] : cases) {
    const absl::Status status = Schema::Compile(J(schema)).status();
    CAPTURE(message, status.message());
    CHECK(status.message().contains(message));
  }
}

TEST_CASE("each property at fault is named, and no value is repeated") {
  const std::string schema =
      "{'properties':{'a/b':{'type':['number','null']},'items':{'items':{'allOf':[{},{'enum':['x']}]}}},"
      "'required':['a/b','sku'],'additionalProperties':false,'minProperties':3}";
  CHECK(Faults(schema, "{'a/b':'secret','items':['x','secret'],'订单':1}") ==
        R"(/a~1b must be of type number or null; /items/1 must be one of ["x"]; /订单 is not allowed)");
  CHECK(Faults("{'required':['a','b'],'properties':{'a':{'exclusiveMinimum':0}}}", "{'a':0}") ==
        "/a must be above 0; /b is required");
  const std::string many = "[" + absl::StrJoin(std::views::iota(0, 5001), ",") + "]";
  CHECK(Faults("{'uniqueItems':true}", many).contains("too long for uniqueItems"));
}

TEST_CASE("a check that would take minutes is cut short, and the next event is checked as usual") {
  const std::string numbers = "[" + Times(100'000, "1") + "]";
  const std::string text = "'" + std::string(1'000'000, 'a') + "'";
  const std::string nullable = "{'additionalProperties':{'items':{'anyOf':[{'type':'null'},{'type':'number'}]}}}";
  const std::vector<std::tuple<std::string, std::string, std::string>> schema_costly_cheap = {
      {"{'items':" + AllOf(1900, "{'type':'number'}") + "}", numbers, "[1]"},
      {AllOf(1900, "{'maxLength':1}"), text, "'a'"},
      {"{'items':{'enum':[" + Times(100'000, "0") + ",1]}}", numbers, "[1]"},
      {"{'not':{'pattern':'[ab]*a[ab]{999}c'}}", text, "'a'"},
      {nullable, "{" + text + ":" + numbers + "}", "{'a':" + numbers + "}"},
  };
  for (const auto& [schema, costly, cheap] : schema_costly_cheap) {
    CAPTURE(schema.substr(0, 60));
    const auto compiled = Must(Schema::Compile(J(schema)));
    CHECK(compiled->Check(J(costly)).at(0).rule == "limit");
    CHECK(compiled->Check(J(cheap)).empty());
  }
  CHECK(Faults("{'items':{'pattern':'^.{1,1000}$'}}", "[" + Times(5000, "'Ada Lovelace'") + "]").empty());
}

TEST_CASE("a schema may loosen and grow, but not tighten") {
  const auto of = [](std::string_view a) { return absl::StrCat("{'type':'object','properties':{'a':", a, "}}"); };
  const std::vector<std::tuple<std::string, std::string, std::string>> loose_tight_why = {
      {of("{'type':'number'}"), of("{'type':'integer'}"), R"(/properties/a: the type narrows to ["integer"])"},
      {of("{'enum':[1,2]}"), of("{'const':1}"), "the value 2 is no longer allowed"},
      {of("{'minimum':1}"), of("{'exclusiveMinimum':1}"), "minimum tightens"},
      {of("{'maximum':9007199254740993}"), of("{'maximum':9007199254740992}"), "maximum tightens"},
      {of("{'items':{'type':'string'}}"), of("{'items':{'type':'string','format':'uuid'}}"), "/a/*: format is new"},
      {of("{'anyOf':[{'type':'string'},{'type':'null'}]}"), of("{'type':'string'}"), "type narrows"},
      {of("{'multipleOf':2}"), of("{'multipleOf':4}"), "multipleOf"},
      {of("{}"), "{'type':'object','properties':{'a':{}},'required':['a']}", "/properties/a: becomes required"},
      {of("{}"), "{'type':'object','properties':{'a':{}},'additionalProperties':false}", "/*: is no longer allowed"},
      {"{'allOf':[{'minProperties':1}," + of("{'type':'number'}") + "]}",
       "{'allOf':[{'minProperties':1}," + of("{'type':'integer'}") + "]}", "/properties/a: the type narrows"},
      {"{'properties':{'a':{},'b':{'type':'string'}}}", "{'properties':{'a':{}}}", "/properties/b: is removed"},
  };
  for (const auto& [loose, tight, why] : loose_tight_why) {
    CAPTURE(loose, tight, Breaks(loose, tight), Breaks(tight, loose));
    CHECK(Breaks(loose, tight).contains(why));
    CHECK(Breaks(tight, loose).empty());
  }
  const std::string closed = "{'additionalProperties':false,'patternProperties':{'^a':{}}";
  CHECK(!Breaks(closed + "}", closed + ",'properties':{'a':{'type':'string'}}}").empty());
  CHECK(Breaks(of("{'type':'string'}"),
               "{'$defs':{'s':{'type':'string'}},'properties':{'a':{'$ref':'#/$defs/s','description':'x'}}}")
            .empty());
}

TEST_CASE("protection follows the state, and cannot be left by a side door") {
  const Definition active{.name = "A", .schema = J("{'type':'object'}")};
  const auto in = [&](State state, std::string_view schema) {
    return Definition{.name = "A", .state = state, .schema = J(schema)};
  };
  const std::string tight = "{'required':['a']}";
  CHECK(Replace(active, in(State::kDraft, active.schema)).refused);
  CHECK(Replace(active, in(State::kActive, "")).refused);
  CHECK(Replace(active, in(State::kRetired, active.schema)).refused);
  CHECK(Replace(in(State::kDeprecated, "{}"), in(State::kDeprecated, tight)).refused);
  CHECK(!Replace(in(State::kDeprecated, "{}"), in(State::kRetired, "{}")).refused);
  CHECK(!Replace(in(State::kDraft, "{}"), in(State::kActive, tight)).refused);
}

class Dice {
 public:
  std::string Value(int depth) {
    if (depth == 0 || Roll(2) == 0)
      return OneOf({"null", "true", "0", "1", "2", "2.5", "''", "'a'", "'ab'", "{}", "[]"});
    if (Roll(2) == 0) return absl::StrCat("[", Value(depth - 1), ",", Value(depth - 1), "]");
    return absl::StrCat("{'a':", Value(depth - 1), OneOf({",'a':", ",'b':"}), Value(depth - 1), "}");
  }

  // No `properties`: to declare an optional one is allowed on purpose.
  std::string Keyword(int depth) {
    if (depth == 0 || Roll(2) == 0) {
      return OneOf({"'type':'number'", "'type':'integer'", "'type':['string','null']", "'enum':[1,'a']", "'const':1",
                    "'minimum':1", "'exclusiveMinimum':1", "'maximum':2", "'minLength':1", "'maxLength':1",
                    "'pattern':'b'", "'required':['b']", "'uniqueItems':true", "'multipleOf':2", "'minItems':1"});
    }
    const std::string inner = "{" + Keyword(depth - 1) + "}";
    if (Roll(2) == 0) return OneOf({"'items':", "'not':", "'contains':", "'additionalProperties':"}) + inner;
    return absl::StrCat(OneOf({"'anyOf':[", "'allOf':[", "'oneOf':[", "'prefixItems':["}), inner, ",{",
                        Keyword(depth - 1), "}]");
  }

 private:
  std::size_t Roll(std::size_t sides) { return random_() % sides; }
  std::string OneOf(const Texts& texts) { return texts[Roll(texts.size())]; }

  std::mt19937 random_{7};
};

TEST_CASE("whatever passed a schema passes one that was let replace it") {
  Dice dice;
  Texts values;
  for (int i = 0; i < 60; ++i) values.push_back(J(dice.Value(2)));
  int accepted = 0;
  for (int i = 0; i < 3000; ++i) {
    const std::string before = J("{'allOf':[{" + dice.Keyword(2) + "},{" + dice.Keyword(1) + "}]}");
    const std::string after = J("{" + dice.Keyword(2) + "}");
    if (!Breaks(before, after).empty()) continue;
    ++accepted;
    const auto old = Must(Schema::Compile(before));
    const auto now = Must(Schema::Compile(after));
    for (const std::string& value : values) {
      if (old->Check(value).empty() && !now->Check(value).empty()) FAIL(before << " -> " << after << " on " << value);
    }
  }
  CHECK(accepted > 100);
}

TEST_CASE("an inferred schema fits its samples") {
  const Texts samples = {J("{'properties':{'n':1,'tags':[],'gone':null}}"),
                         J("{'properties':{'n':null,'tags':['a']}}")};
  CHECK(InferSchema("A", samples) == J("{'type':'object','properties':{'gone':{},'n':{'type':['null','number']},"
                                       "'tags':{'type':'array','items':{'type':'string'}}},'required':['n','tags']}"));
  Dice dice;
  for (int i = 0; i < 100; ++i) {
    const Texts traits = {J("[" + dice.Value(12) + "]"), J("{'a':" + dice.Value(12) + "}"), "{}"};
    Texts events;
    for (const std::string& one : traits) events.push_back(R"({"traits":)" + one + "}");
    const auto schema = Must(Schema::Compile(InferSchema("$identify", events)));
    for (const std::string& one : traits) CHECK(schema->Check(one).empty());
  }
}

}  // namespace
}  // namespace oncelog::catalog
