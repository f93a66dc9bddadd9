#include "grey/user_sketch.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/bytes.h"

namespace oncelog::grey {

void UserSketch::Add(std::string_view user) {
  const std::uint64_t hash = StableHash(user);
  char& highest = registers_[hash >> (64 - kIndexBits)];
  highest = std::max(highest, static_cast<char>(std::countl_zero(hash << kIndexBits) + 1));
}

void UserSketch::Merge(std::string_view registers) {
  for (std::size_t i = 0; i < std::min(registers.size(), registers_.size()); ++i) {
    registers_[i] = std::max(registers_[i], registers[i]);
  }
}

std::uint64_t UserSketch::Estimate() const {
  const auto size = static_cast<double>(registers_.size());
  double harmonic = 0;
  for (const char rank : registers_) harmonic += std::ldexp(1.0, -rank);
  const double estimate = 0.7213 * size * size / harmonic;
  // While many registers are empty, their share is the better measure.
  const auto empty = static_cast<double>(std::ranges::count(registers_, '\0'));
  return std::llround(estimate < 3 * size && empty > 0 ? size * std::log(size / empty) : estimate);
}

}  // namespace oncelog::grey
