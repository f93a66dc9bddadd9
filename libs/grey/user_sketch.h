#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace oncelog::grey {

// Counts distinct users in 8 KiB, with a standard error of 1.2% (HyperLogLog).
class UserSketch {
 public:
  void Add(std::string_view user);
  // Takes in the registers of another sketch.
  void Merge(std::string_view registers);
  std::uint64_t Estimate() const;

  const std::string& registers() const { return registers_; }

 private:
  static constexpr unsigned kIndexBits = 13;

  std::string registers_ = std::string(1U << kIndexBits, '\0');
};

}  // namespace oncelog::grey
