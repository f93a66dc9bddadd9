#include "dedup/key_order.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace oncelog::dedup {
namespace {

// Evenly spread keys as good as never put this many into one bucket.
constexpr std::uint32_t kCrowdedBucket = 32;

void InsertionSort(std::span<Key> keys) {
  for (std::size_t next = 1; next < keys.size(); ++next) {
    const Key key = keys[next];
    std::size_t place = next;
    for (; place > 0 && KeyLess()(key, keys[place - 1]); --place) keys[place] = keys[place - 1];
    keys[place] = key;
  }
}

}  // namespace

std::span<const Key> KeySorter::Sort(std::span<const Key> keys) {
  if (keys.empty()) return {};
  if (sorted_.size() < keys.size()) sorted_ = std::vector<Key>(keys.size());
  std::uint64_t least = UINT64_MAX;
  std::uint64_t most = 0;
  for (const Key key : keys) {
    least = std::min(least, key.low);
    most = std::max(most, key.low);
  }
  // One to four buckets a key, so that most keys are alone in theirs.
  const int shift = std::max(0, std::bit_width(most - least) - std::bit_width(keys.size()) - 1);
  const auto bucket_of = [least, shift](Key key) { return (key.low - least) >> shift; };

  bucket_starts_.assign(((most - least) >> shift) + 1, 0);
  const std::span starts(bucket_starts_);
  std::uint32_t fullest = 0;
  for (const Key key : keys) fullest = std::max(fullest, ++starts[bucket_of(key)]);
  std::uint32_t total = 0;
  for (std::uint32_t& start : starts) total += std::exchange(start, total);

  const std::span sorted = std::span(sorted_).first(keys.size());
  for (const Key key : keys) sorted[starts[bucket_of(key)]++] = key;
  if (fullest < kCrowdedBucket) {
    InsertionSort(sorted);
  } else {
    std::ranges::sort(sorted, KeyLess());
  }
  return sorted;
}

}  // namespace oncelog::dedup
