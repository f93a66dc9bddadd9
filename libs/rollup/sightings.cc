#include "rollup/sightings.h"

#include <algorithm>
#include <numeric>

#include "rollup/weights.h"

namespace oncelog::rollup {
namespace {

int PlaceOfDay(const v1::Sightings& sightings, Seconds day) {
  return static_cast<int>(std::ranges::lower_bound(sightings.days(), day) - sightings.days().begin());
}

}  // namespace

std::uint64_t CountSince(const v1::Sightings& sightings, Seconds first_day) {
  return std::accumulate(sightings.counts().begin() + PlaceOfDay(sightings, first_day), sightings.counts().end(),
                         std::uint64_t{0});
}

bool AddSightings(const Measure& measure, Seconds day, std::uint64_t count, v1::Sightings& sightings) {
  if (measure.function == Function::kDistinct) {
    if (!sightings.days().empty() && sightings.days(0) >= day) return false;
    sightings.Clear();
    count = 1;
  }
  WeightOf(*sightings.mutable_days(), *sightings.mutable_counts(), day) += count;
  return true;
}

bool ForgetBefore(Seconds first_day, v1::Sightings& sightings) {
  const int old = PlaceOfDay(sightings, first_day);
  sightings.mutable_days()->erase(sightings.days().begin(), sightings.days().begin() + old);
  sightings.mutable_counts()->erase(sightings.counts().begin(), sightings.counts().begin() + old);
  return old > 0;
}

}  // namespace oncelog::rollup
