// Bounds the time and memory that checking one event takes. Internal to this library.
#pragma once

#include <cstdint>
#include <string_view>

#include "catalog/dom.h"
#include "catalog/pattern.h"

namespace oncelog::catalog {

// One run of the validator takes at most about WeightOf(schema) * LoadOf(value) steps of 10 ns, patterns aside.
// The weight is roughly the most subschemas that look at one value.
std::uint64_t WeightOf(const Json& draft4);
std::uint64_t LoadOf(const Json& value);

// The steps that are left for one event. For one thread.
class Allowance {
 public:
  // False, now and from now on, if there are too few.
  bool Spend(std::uint64_t steps);
  // False also if the steps might not suffice.
  bool Search(const re2::RE2& pattern, std::string_view text);
  bool ran_out() const { return ran_out_; }

 private:
  std::uint64_t steps_left_ = 100'000'000;
  bool ran_out_ = false;
};

}  // namespace oncelog::catalog
