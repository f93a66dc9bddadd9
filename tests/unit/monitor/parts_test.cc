#include <cmath>
#include <map>

#include "absl/strings/str_cat.h"
#include "grey/report.h"
#include "monitor/bounded_counter.h"
#include "monitor/sampler.h"
#include "monitor/trend.h"
#include "support/checks.h"

namespace oncelog::monitor {
namespace {

TEST_CASE("a trend tells stops, drops and spikes from its own rate") {
  Trend trend;
  const auto judge = [&trend](double events) { return trend.Judge(events, 1min, {}); };
  for (const double events : {3, 1000, 900, 1100, 500, 1500}) CHECK(judge(events) == Anomaly::kNone);
  CHECK(judge(200) == Anomaly::kDrop);
  CHECK(judge(9000) == Anomaly::kSpike);
  for (int window = 0; window < 60; ++window) REQUIRE(judge(0) == Anomaly::kStop);
  CHECK(judge(1000) == Anomaly::kNone);

  Trend rare;
  for (const double events : {2, 3, 2, 4, 3, 0, 30}) CHECK(rare.Judge(events, 1min, {}) == Anomaly::kNone);
}

TEST_CASE("a flood of invented names leaves room for a real one") {
  constexpr int kBudget = 20;
  std::map<std::string, metrics::Counter> series;
  BoundedCounter counter([&series](const std::string& value) -> metrics::Counter& { return series[value]; });
  for (int window = 0; window < 5; ++window) {
    for (int number = 0; number < 5'000; ++number) {
      counter.Add(absl::StrCat("invented ", window, " ", number), number < 50 ? 100 : 1, kBudget);
      if (number >= 100 && number % 100 == 0) counter.Add("Real", 1, kBudget);
    }
    counter.CloseWindow(kBudget);
  }
  counter.Add("Listed", 1, kBudget, /*known=*/true);
  CHECK(series.size() == (kBudget / 2) + 3);
  CHECK(series.at("Real").Value() == 2 * 49);
  double total = 0;
  for (const auto& [value, one] : series) total += one.Value();
  CHECK(total == (5 * (5'000 + 4'950 + 49)) + 1);
}

TEST_CASE("a sample keeps to its budget, and its weights add up to the whole") {
  Sampler sampler(1);
  double weight = 0;
  int picked = 0;
  for (int frame = 0; frame < 100'000; ++frame) {
    const auto one = sampler.Pick(1'000, 50'000, SteadyTime(1h) + (frame * 1ms));
    weight += one.value_or(0);
    picked += one ? 1 : 0;
  }
  CHECK(std::abs(weight - 100'000) < 5'000);
  CHECK(picked < 5'500);
}

TEST_CASE("users are counted within a few percent at any size") {
  sketch::Distinct sketch;
  for (int users = 1, checked = 1; users <= 300'000; ++users) {
    sketch.Add(StableHash(absl::StrCat("user-", users)));
    if (users < checked) continue;
    CAPTURE(users);
    CHECK(std::abs(static_cast<double>(sketch.Estimate()) - users) <= 1 + (0.04 * users));
    checked += 1 + (checked / 2);
  }
}

TEST_CASE("the report puts a stopped name before a busy one that dipped, among any number of invented names") {
  grey::Census census;
  for (int number = 0; number < 2'000; ++number) {
    const bool in_cohort = number % 10 == 0;
    const auto add = [&](std::string_view name, int count) {
      for (int i = 0; i < count; ++i) census.Add(in_cohort, name, absl::StrCat("user-", number));
    };
    add("Viewed", in_cohort ? 10 : 20);
    add("Opened", 3);
    add("Order Completed", !in_cohort && number % 3 == 0 ? 1 : 0);
    add("Crashed", in_cohort ? 1 : 0);
    add("Retried", in_cohort ? 4 : 1);
    for (int i = 0; i < 5; ++i) add(absl::StrCat("invented ", number, " ", i), 1);
  }
  const std::vector<grey::Row> rows = grey::Compare(census);
  CHECK(rows.size() < 4'000);
  using enum grey::Verdict;
  const std::vector<std::pair<std::string, grey::Verdict>> worst = {{"Order Completed", kStopped},
                                                                    {"Viewed", kLower},
                                                                    {"Retried", kHigher},
                                                                    {"Crashed", kNew},
                                                                    {"Opened", kUnremarkable}};
  for (std::size_t i = 0; i < worst.size(); ++i) CHECK(std::pair(rows.at(i).name, rows.at(i).verdict) == worst[i]);
}

}  // namespace
}  // namespace oncelog::monitor
