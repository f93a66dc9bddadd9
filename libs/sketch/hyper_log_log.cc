#include "sketch/hyper_log_log.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/bytes.h"

namespace oncelog::sketch {

Hit HitOf(std::string_view member) {
  const std::uint64_t hash = StableHash(member);
  return {.index = static_cast<int>(hash >> (64 - kIndexBits)), .rank = std::countl_zero(hash << kIndexBits) + 1};
}

std::uint64_t Estimate(std::span<const std::uint64_t> ranks) {
  constexpr auto kSize = static_cast<double>(kRegisters);
  const double empty = kSize - static_cast<double>(ranks.size());
  double harmonic = empty;
  for (const std::uint64_t rank : ranks) harmonic += 1 / static_cast<double>(1ULL << std::min<std::uint64_t>(rank, 63));
  const double estimate = 0.7213 * kSize * kSize / harmonic;
  // While many registers are empty, their share is the better measure.
  return std::llround(estimate < 3 * kSize && empty > 0 ? kSize * std::log(kSize / empty) : estimate);
}

}  // namespace oncelog::sketch
