#include "rollup/plan.h"

#include <algorithm>

namespace oncelog::rollup {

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
}

}  // namespace oncelog::rollup
