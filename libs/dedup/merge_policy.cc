#include "dedup/merge_policy.h"

namespace oncelog::dedup {
namespace {

// Tier n has about `flush_keys * 8^n` keys. Borders lie between those sizes, where few runs do.
int TierOf(std::uint64_t count, std::uint64_t flush_keys) {
  int tier = 0;
  for (std::uint64_t border = 3 * flush_keys; count >= border; border *= kMergeWidth) ++tier;
  return tier;
}

bool IsFull(RunShape run) { return run.count > kRunKeysMax / 2; }

// The oldest runs of `range` that one merge can take.
RunRange OldestThatFit(std::span<const RunShape> runs, RunRange range) {
  RunRange taken{.begin = range.begin, .end = range.begin};
  for (std::uint64_t total = 0; taken.end < range.end && taken.size() < kMergeWidth; ++taken.end) {
    total += runs[taken.end].count;
    if (total > kRunKeysMax) break;
  }
  return taken;
}

// A small run between larger ones counts in their tier; it would otherwise never find partners.
std::optional<RunRange> ChooseFullTier(std::span<const RunShape> runs, std::uint64_t flush_keys) {
  for (std::size_t end = runs.size(); end > 0;) {
    const RunShape newest = runs[end - 1];
    const auto belongs = [&](RunShape run) {
      return run.generation == newest.generation && !IsFull(run) &&
             TierOf(run.count, flush_keys) <= TierOf(newest.count, flush_keys);
    };
    RunRange tier{.begin = end - 1, .end = end};
    while (!IsFull(newest) && tier.begin > 0 && belongs(runs[tier.begin - 1])) --tier.begin;
    if (tier.size() >= kMergeWidth) return OldestThatFit(runs, tier);
    end = tier.begin;
  }
  return std::nullopt;
}

// From the newest, which are the smallest, so that the large ones are rewritten once.
std::optional<RunRange> ChooseInClosedGeneration(std::span<const RunShape> runs, std::int64_t open_generation) {
  for (std::size_t end = runs.size(); end > 0; --end) {
    const std::int64_t generation = runs[end - 1].generation;
    if (generation >= open_generation) continue;
    RunRange taken{.begin = end, .end = end};
    for (std::uint64_t total = 0; taken.begin > 0 && taken.size() < kMergeWidth; --taken.begin) {
      const RunShape older = runs[taken.begin - 1];
      total += older.count;
      if (older.generation != generation || total > kRunKeysMax) break;
    }
    if (taken.size() > 1) return taken;
  }
  return std::nullopt;
}

}  // namespace

std::optional<RunRange> ChooseMerge(std::span<const RunShape> runs, std::uint64_t flush_keys,
                                    std::int64_t open_generation) {
  return ChooseFullTier(runs, flush_keys).or_else([&] { return ChooseInClosedGeneration(runs, open_generation); });
}

}  // namespace oncelog::dedup
