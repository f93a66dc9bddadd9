#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <random>
#include <utility>

#include "base/clock.h"

namespace oncelog::monitor {

// Picks frames at random, so that those picked hold about a given number of bytes a second.
class Sampler {
 public:
  explicit Sampler(std::uint64_t seed) : random_(seed) {}

  // For a frame that is picked: how many like it it stands for.
  std::optional<double> Pick(std::uint64_t bytes, std::uint64_t bytes_per_second, SteadyTime now) {
    if (bytes_per_second == 0) return std::nullopt;
    if (const Duration age = now - second_start_; age >= 1s) {
      last_second_ = std::exchange(this_second_, 0) / ToSeconds(age);
      second_start_ = now;
    }
    this_second_ += static_cast<double>(bytes);
    const double chance = std::min(1.0, static_cast<double>(bytes_per_second) / std::max(last_second_, this_second_));
    return std::bernoulli_distribution(chance)(random_) ? std::optional(1 / chance) : std::nullopt;
  }

 private:
  std::mt19937_64 random_;
  SteadyTime second_start_;
  double this_second_ = 0;
  double last_second_ = 0;
};

}  // namespace oncelog::monitor
