#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "base/status.h"

namespace oncelog::sketch {

// Counts distinct members in at most 8 KiB, with a standard error of 1.2%: HyperLogLog, from Apache DataSketches.
// The order of the calls makes no difference to the estimate.
class Distinct {
 public:
  Distinct();
  Distinct(Distinct&&) noexcept;
  Distinct& operator=(Distinct&&) noexcept;
  ~Distinct();

  // Takes the StableHash of a member.
  void Add(std::uint64_t hash);
  // Takes what Serialize gave, or nothing. DataLoss for anything else.
  absl::Status Merge(std::string_view serialized);
  std::string Serialize() const;
  std::uint64_t Estimate() const;

 private:
  struct Union;
  std::unique_ptr<Union> union_;
};

}  // namespace oncelog::sketch
