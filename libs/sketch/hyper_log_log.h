// The arithmetic of HyperLogLog. Callers keep the registers, densely or sparsely.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace oncelog::sketch {

constexpr unsigned kIndexBits = 13;
constexpr std::size_t kRegisters = 1U << kIndexBits;

// A register keeps the highest rank of the members that fall to it.
struct Hit {
  int index = 0;
  int rank = 0;
};

Hit HitOf(std::string_view member);

// How many distinct members there were, from the ranks of the registers that are not empty.
std::uint64_t Estimate(std::span<const std::uint64_t> ranks);

}  // namespace oncelog::sketch
