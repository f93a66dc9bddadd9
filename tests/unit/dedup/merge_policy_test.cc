#include "dedup/merge_policy.h"

#include <catch2/generators/catch_generators.hpp>
#include <random>
#include <vector>

#include "support/checks.h"

namespace oncelog::dedup {
namespace {

constexpr std::uint64_t kFlushKeys = 229'000;

// Follows the policy on counts alone.
struct Shapes {
  void Settle(std::int64_t open_generation) {
    while (const auto range = ChooseMerge(runs, kFlushKeys, open_generation)) {
      REQUIRE(range->size() >= 2);
      RunShape& merged = runs[range->begin];
      for (std::size_t i = range->begin + 1; i < range->end; ++i) merged.count += runs[i].count;
      REQUIRE(merged.generation == runs[range->end - 1].generation);
      REQUIRE(merged.count <= kRunKeysMax);
      rewritten += merged.count;
      runs.erase(runs.begin() + static_cast<int>(range->begin) + 1, runs.begin() + static_cast<int>(range->end));
    }
  }

  std::vector<RunShape> runs;
  std::uint64_t rewritten = 0;
};

TEST_CASE("a billion keys in uneven flushes make few runs and few rewrites") {
  std::mt19937_64 random(GENERATE(1, 2, 3));
  Shapes shapes;
  std::uint64_t total = 0;
  std::size_t most_runs = 0;
  while (total < 1'000'000'000) {
    const std::uint64_t count = random() % 10 == 0 ? 1 + random() % 1000 : kFlushKeys + random() % 100'000;
    total += shapes.runs.emplace_back(count, 0).count;
    shapes.Settle(0);
    most_runs = std::max(most_runs, shapes.runs.size());
  }
  CHECK(most_runs <= 36);
  CHECK(shapes.rewritten <= 3 * total);
  shapes.Settle(1);
  CHECK(shapes.runs.size() <= 12);
}

TEST_CASE("small runs between large ones still merge") {
  Shapes shapes;
  for (int i = 0; i < 200; ++i) {
    shapes.runs.push_back({.count = i % 2 == 0 ? 10 : 8 * kFlushKeys});
    shapes.Settle(0);
  }
  CHECK(shapes.runs.size() <= 21);
}

TEST_CASE("generations never merge with each other") {
  Shapes shapes;
  for (int i = 0; i < 28 * 5; ++i) shapes.runs.push_back({.count = 1000, .generation = i / 5});
  shapes.Settle(27);
  CHECK(shapes.runs.size() == 27 + 5);
}

}  // namespace
}  // namespace oncelog::dedup
