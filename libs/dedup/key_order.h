// The order of fingerprints on disk.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "event/fingerprint.h"

namespace oncelog::dedup {

using Key = event::Fingerprint;

// `low` comes first: the keys of one partition share the leading bits of `high`.
struct KeyLess {
  constexpr bool operator()(Key a, Key b) const { return a.low < b.low || (a.low == b.low && a.high < b.high); }
};

// Which of `parts` equal ranges of all 64-bit numbers holds `value`.
constexpr std::uint64_t PartOf(std::uint64_t value, std::uint64_t parts) {
  return static_cast<std::uint64_t>((static_cast<__uint128_t>(value) * parts) >> 64U);
}

// Sorts evenly spread keys in linear time, and any others in n log n. Keeps its buffers between calls.
class KeySorter {
 public:
  // The result lasts until the next call.
  std::span<const Key> Sort(std::span<const Key> keys);

 private:
  std::vector<std::uint32_t> bucket_starts_;
  std::vector<Key> sorted_;
};

}  // namespace oncelog::dedup
