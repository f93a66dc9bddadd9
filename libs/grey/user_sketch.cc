#include "grey/user_sketch.h"

#include <algorithm>
#include <vector>

#include "sketch/hyper_log_log.h"

namespace oncelog::grey {

void UserSketch::Add(std::string_view user) {
  static_assert(kIndexBits == sketch::kIndexBits);
  const sketch::Hit hit = sketch::HitOf(user);
  registers_[hit.index] = std::max(registers_[hit.index], static_cast<char>(hit.rank));
}

void UserSketch::Merge(std::string_view registers) {
  for (std::size_t i = 0; i < std::min(registers.size(), registers_.size()); ++i) {
    registers_[i] = std::max(registers_[i], registers[i]);
  }
}

std::uint64_t UserSketch::Estimate() const {
  std::vector<std::uint64_t> ranks(registers_.begin(), registers_.end());
  std::erase(ranks, 0);
  return sketch::Estimate(ranks);
}

}  // namespace oncelog::grey
