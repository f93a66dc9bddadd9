#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <random>

#include "join/rows.h"
#include "support/checks.h"

namespace oncelog::join {
namespace {

using testing::Must;

event::Entry At(int timestamp_s, int received_s, std::uint64_t id = 0) {
  return {.fingerprint = {.low = id},
          .received_at = WallTime(std::chrono::seconds(received_s)),
          .timestamp = WallTime(std::chrono::seconds(timestamp_s))};
}

TEST_CASE("the order in which rows arrive, and their retries, make no difference") {
  const config::Join settings{.wait = 10s};
  std::vector<std::pair<event::Entry, std::string>> edits = {
      {At(10, 10, 1), "1"}, {At(20, 100, 2), "2"}, {At(30, 30, 3), "3"}, {At(30, 31, 4), "4"}, {At(500, 500, 1), "1"}};
  std::mt19937 random(1);
  for (int round = 0; round < 20; ++round) {
    std::ranges::shuffle(edits, random);
    std::string rows;
    for (const auto& [entry, value] : edits) AddRow(rows, entry, value, settings);
    CHECK(Must(ValueFor(rows, At(9, 200), settings)).empty());
    CHECK(Must(ValueFor(rows, At(25, 89), settings)) == "1");
    CHECK(Must(ValueFor(rows, At(25, 90), settings)) == "2");
    CHECK(Must(ValueFor(rows, At(600, 600), settings)) == "4");
  }
}

TEST_CASE("one key's rows are bounded, and a time whose row is gone gets no value") {
  const config::Join settings;
  const std::string large(900 * kKiB, '1');
  std::string rows;
  for (int number = 1; number <= 5; ++number) AddRow(rows, At(10 * number, 0, number), large, settings);
  CHECK(rows.size() < 2 * kMiB);
  CHECK(Must(ValueFor(rows, At(5, 0), settings)).empty());
  CHECK(absl::IsOutOfRange(ValueFor(rows, At(35, 0), settings).status()));
  CHECK(Must(ValueFor(rows, At(45, 0), settings)).size() == large.size());
}

TEST_CASE("a number and a string are the same key, and a missing value adds no row") {
  Fields fields(config::Join{.table_key = "traits.id", .value = "traits.job", .key = "properties.who"});
  CHECK(fields.KeyOf({.body = R"({"properties":{"who":"7"}})"}) == "7");
  const Fields::Row row = fields.RowOf({.body = R"({"traits":{"id":7,"job":{"a": [1]}}})"});
  CHECK(row.key == "7");
  CHECK(row.value == R"({"a": [1]})");
  CHECK(fields.RowOf({.body = R"({"traits":{"id":7}})"}).key.empty());
}

}  // namespace
}  // namespace oncelog::join
