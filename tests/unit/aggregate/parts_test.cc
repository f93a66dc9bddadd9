#include <cmath>
#include <random>

#include "config/aggregates.h"
#include "definitions.h"
#include "rollup/decimal.h"
#include "rollup/figures.h"
#include "rollup/keys.h"

namespace oncelog::aggregate {
namespace {

using testing::Must;

config::Aggregate Defined(std::string_view settings) { return Must(LoadWith(settings)).config.aggregates->all[0]; }

std::string Sum(std::initializer_list<std::string_view> terms) {
  rollup::Decimal sum;
  for (const std::string_view term : terms) sum = sum + rollup::Decimal::Parse(term).value();
  return sum.ToString();
}

TEST_CASE("sums are exact") {
  CHECK(Sum({"0.1", "0.2"}) == "0.3");
  CHECK(Sum({"18446744073709551615", "18446744073709551615", "-1"}) == "36893488147419103229");
  CHECK(Sum({"-0.25", "1e-2", " +.5E1 "}) == "4.76");
  CHECK(Sum({"-1.5", "0.25"}) == "-1.25");
  CHECK(Sum({"-0", "0.9999999999999999999"}) == "1");
  for (const std::string_view text : {"", "-", ".", "1e", "1,5", "0x10", "true", "NaN", "1e24", "1e99999999999"}) {
    CHECK_FALSE(rollup::Decimal::Parse(text).has_value());
  }
}

TEST_CASE("windows follow the clocks of their time zone") {
  const auto start = [](std::string_view settings, std::string_view time) {
    const rollup::Calendar calendar(Defined(absl::StrCat("values: {n: count}, ", settings)));
    return rollup::FormatWindow(calendar.StartOf(calendar.Parse(time).value()));
  };
  CHECK(start("window: day, time_zone: Europe/Berlin", "2026-10-25T22:59:59Z") == "2026-10-24T22:00:00Z");
  CHECK(start("window: day, time_zone: Europe/Berlin", "2026-10-25T23:00:00Z") == "2026-10-25T23:00:00Z");
  CHECK(start("window: hour, time_zone: Europe/Berlin", "2026-10-25T02:30:00+02:00") == "2026-10-25T00:00:00Z");
  CHECK(start("window: hour, time_zone: Europe/Berlin", "2026-10-25T02:30:00+01:00") == "2026-10-25T01:00:00Z");
  CHECK(start("window: hour, time_zone: Asia/Kolkata", "2026-01-01T00:10:00Z") == "2025-12-31T23:30:00Z");
  // That day had no midnight.
  CHECK(start("window: day, time_zone: America/Sao_Paulo", "2018-11-04T12:00:00Z") == "2018-11-04T03:00:00Z");
  CHECK(start("window: minute", "1969-12-31T23:59:59Z") == "1969-12-31T23:59:00Z");
  CHECK(start("window: day, time_zone: Europe/Berlin", "0000-01-01T00:00:00Z") == "0000-01-01T00:00:00Z");
}

TEST_CASE("estimates keep to their stated errors, however they are merged") {
  const rollup::Plan plan(Defined("values: {a: approx_distinct(x), b: p99(x)}"));
  std::mt19937_64 random(1);
  for (const int size : {1, 100, 25'000, 200'000}) {
    std::vector<v1::Figures> halves(2, rollup::NoFigures(plan));
    std::vector<double> numbers;
    for (int i = 0; i < size; ++i) {
      const std::string text = absl::StrCat(random() % 1'000'000'000'000, "e-", 3 + (i % 5));
      numbers.push_back(std::stod(text));
      rollup::AddValue(rollup::Function::kApproxDistinct, text, *halves[i % 2].mutable_all(0));
      rollup::AddValue(rollup::Function::kPercentile, text, *halves[i % 2].mutable_all(1));
    }
    rollup::MergeFigures(plan, halves[0], halves[1]);
    std::ranges::sort(numbers);
    CHECK(std::abs((std::stod(rollup::RenderValue(plan, 0, halves[1])) / size) - 1) < 0.03);
    const double exact = numbers[(((99 * size) + 99) / 100) - 1];
    CHECK(std::abs((std::stod(rollup::RenderValue(plan, 1, halves[1])) / exact) - 1) <= 0.005);
  }
}

TEST_CASE("a group's texts come back as they were, and long ones stay apart") {
  const std::string with_zero("a\0b", 3);
  const std::string wide = absl::StrCat(std::string(rollup::kTextBytesMax - 20, 'x'), "ééééééééééééééé");
  std::string group;
  for (const std::string& text : {with_zero, std::string(), wide + "1", wide + "2"})
    rollup::AppendGroupText(group, text);
  const std::vector<rollup::GroupValue> values = rollup::SplitGroup(group + "ssss");
  REQUIRE(values.size() == 4);
  CHECK(values[0].text == with_zero);
  CHECK(values[1].text.empty());
  CHECK(values[2].text.contains("x…"));
  CHECK(values[2].text != values[3].text);
}

TEST_CASE("a mistake in a definition is named") {
  const std::vector<std::pair<std::string_view, std::string_view>> cases = {
      {"by: [event]", "values: needs from 1 to 32"},
      {"values: {n: sum}", "a function of one field"},
      {"values: {n: p101(x)}", "a function of one field"},
      {"values: {n: 'sum(a[*])'}", "without [*]"},
      {"values: {n: top501(x)}", "at most 500"},
      {"values: {n: count}, window: week", "last N days"},
      {"values: {n: count}, time_zone: Mars/Olympus", "time zone database"},
      {"values: {n: count}, time_zone: /etc/localtime", "time zone database"},
      {"values: {n: count}, window: last 7 days, keep: 1d", "keep: is for windows"},
      {"values: {n: count}, by: [a, a]", "each field once"},
  };
  for (const auto& [settings, words] : cases) {
    const std::string message(LoadWith(settings).status().message());
    INFO(message);
    CHECK(message.contains(words));
  }
}

TEST_CASE("only what shapes the state changes a version") {
  const std::string version = Defined("window: day, values: {n: sum(x)}").Version();
  CHECK(Defined("window: Day, values: {n: SUM( x )}, keep: 1d, refresh: 5s").Version() == version);
  CHECK(Defined("window: day, values: {n: sum(y)}").Version() != version);
  CHECK(Defined("window: day, values: {n: sum(x)}, time_zone: Asia/Tokyo").Version() != version);
}

}  // namespace
}  // namespace oncelog::aggregate
