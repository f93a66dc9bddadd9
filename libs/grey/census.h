#pragma once

#include <cstdint>
#include <string_view>

#include "grey/busiest.h"
#include "sketch/distinct.h"

namespace oncelog::v1 {
class CohortPage;
}  // namespace oncelog::v1

namespace oncelog::grey {

struct Sides {
  std::uint64_t cohort = 0;
  std::uint64_t baseline = 0;

  Sides& operator+=(Sides other) { return *this = {cohort + other.cohort, baseline + other.baseline}; }
  friend bool operator<(Sides left, Sides right) { return left.cohort + left.baseline < right.cohort + right.baseline; }
};

// The events and users on the two sides of a rule, in bounded memory.
class Census {
 public:
  void Add(bool in_cohort, std::string_view name, std::string_view user);
  void Merge(const v1::CohortPage& page);
  void Save(v1::CohortPage& page) const;

  Sides users() const { return {.cohort = cohort_users_.Estimate(), .baseline = baseline_users_.Estimate()}; }
  const Busiest<Sides>& events() const { return events_; }

 private:
  static constexpr std::size_t kNamesKept = 2'000;

  sketch::Distinct cohort_users_;
  sketch::Distinct baseline_users_;
  Busiest<Sides> events_{kNamesKept};
};

}  // namespace oncelog::grey
