// A member's cell: how often a value was seen, by day. Days are in ascending order.
#pragma once

#include "rollup/figures.h"

namespace oncelog::rollup {

std::uint64_t CountSince(const v1::Sightings& sightings, Seconds first_day);
// Each returns whether it changed anything.
bool AddSightings(const Measure& measure, Seconds day, std::uint64_t count, v1::Sightings& sightings);
bool ForgetBefore(Seconds first_day, v1::Sightings& sightings);

}  // namespace oncelog::rollup
