#pragma once

#include <string>
#include <vector>

#include "config/aggregates.h"
#include "rollup/calendar.h"

namespace oncelog::rollup {

using Function = config::AggregateValue::Function;

// What one figure of a row keeps. Values share one where they can, as `sum` and `mean` of one field do.
struct Measure {
  Function function = Function::kCount;
  std::string field;
  int size = 0;

  // Whether each value of the field has a cell of its own.
  bool has_members() const { return function == Function::kDistinct || function == Function::kTop; }
  friend bool operator==(const Measure&, const Measure&) = default;
};

// A checked definition, ready for use. Immutable and thread-safe.
struct Plan {
  explicit Plan(const config::Aggregate& definition);

  config::Aggregate aggregate;
  std::string version;
  Calendar calendar;
  std::vector<Measure> measures;
  std::vector<int> measure_of_value;
  std::size_t row_bytes = 0;  // Roughly what the sketches and lists of a busy row take.
};

}  // namespace oncelog::rollup
