#include "rollup/plan.h"

#include <algorithm>

#include "base/bytes.h"

namespace oncelog::rollup {
namespace {

constexpr std::size_t kBinsBytes = 16 * kKiB;
constexpr std::size_t kLeaderBytes = 64;

}  // namespace

Plan::Plan(const config::Aggregate& definition)
    : aggregate(definition), version(definition.Version()), calendar(definition) {
  for (const config::AggregateValue& value : aggregate.values) {
    const Measure measure{.function = value.function == Function::kMean ? Function::kSum : value.function,
                          .field = value.field,
                          .size = value.size};
    const auto number = static_cast<int>(std::ranges::find(measures, measure) - measures.begin());
    if (number == std::ssize(measures)) measures.push_back(measure);
    measure_of_value.push_back(number);
  }
  for (const Measure& measure : measures) {
    const bool has_bins = measure.function == Function::kPercentile || measure.function == Function::kApproxDistinct;
    row_bytes += has_bins ? kBinsBytes : kLeaderBytes * measure.size;
  }
}

}  // namespace oncelog::rollup
