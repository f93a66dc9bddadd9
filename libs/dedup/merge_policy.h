// Which runs to merge next. Only neighbours of one generation merge, so a run is always one stretch of the changelog.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

namespace oncelog::dedup {

constexpr std::size_t kMergeWidth = 8;
// Bounds the time and the spare disk that one merge takes.
constexpr std::uint64_t kRunKeysMax = 1ULL << 27U;

struct RunShape {
  std::uint64_t count = 0;
  std::int64_t generation = 0;
};

// The runs from `begin` up to, but not including, `end`.
struct RunRange {
  std::size_t begin = 0;
  std::size_t end = 0;

  std::size_t size() const { return end - begin; }
};

// `runs` are oldest first, and a flush has about `flush_keys`. Generations before `open_generation` get no more runs.
std::optional<RunRange> ChooseMerge(std::span<const RunShape> runs, std::uint64_t flush_keys,
                                    std::int64_t open_generation);

}  // namespace oncelog::dedup
