#include "front/backlog.h"

#include <algorithm>

namespace oncelog::front {

void Backlog::Add(const std::string& source, std::uint64_t bytes) {
  constexpr int kSlices = 256;
  const std::scoped_lock lock(mutex_);
  if (slices_.empty() || slices_.back().total >= cap_bytes_ / kSlices) {
    KeepLatest(cap_bytes_);
    slices_.emplace_back();
  }
  for (Tally* tally : {&slices_.back(), &sum_}) {
    tally->total += bytes;
    tally->by_source[source] += bytes;
  }
}

std::uint64_t Backlog::HeldBy(const std::string& source, std::uint64_t unshipped_bytes) {
  const std::scoped_lock lock(mutex_);
  KeepLatest(unshipped_bytes);
  return std::min(sum_.by_source[source], unshipped_bytes);
}

void Backlog::KeepLatest(std::uint64_t bytes) {
  for (; !slices_.empty() && sum_.total - slices_.front().total >= bytes; slices_.pop_front()) {
    sum_.total -= slices_.front().total;
    for (const auto& [source, held] : slices_.front().by_source) sum_.by_source[source] -= held;
  }
}

}  // namespace oncelog::front
