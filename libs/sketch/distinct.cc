#include "sketch/distinct.h"

#include <cmath>
#include <hll.hpp>

namespace oncelog::sketch {

struct Distinct::Union {
  static constexpr std::uint8_t kIndexBits = 13;
  datasketches::hll_union all{kIndexBits};
};

Distinct::Distinct() : union_(std::make_unique<Union>()) {}
Distinct::Distinct(Distinct&&) noexcept = default;
Distinct& Distinct::operator=(Distinct&&) noexcept = default;
Distinct::~Distinct() = default;

void Distinct::Add(std::uint64_t hash) { union_->all.update(hash); }

absl::Status Distinct::Merge(std::string_view serialized) {
  try {
    if (!serialized.empty())
      union_->all.update(datasketches::hll_sketch::deserialize(serialized.data(), serialized.size()));
  } catch (const std::exception& error) {
    return absl::DataLossError(std::string("a sketch is damaged: ") + error.what());
  }
  return absl::OkStatus();
}

std::string Distinct::Serialize() const {
  const auto bytes = union_->all.get_result(datasketches::HLL_8).serialize_compact();
  return {bytes.begin(), bytes.end()};
}

std::uint64_t Distinct::Estimate() const { return std::llround(union_->all.get_composite_estimate()); }

}  // namespace oncelog::sketch
