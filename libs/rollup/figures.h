// The functions of an aggregate: how a figure takes a value, merges with another, and reads as a result.
#pragma once

#include <string>
#include <string_view>

#include "oncelog/v1/rollup.pb.h"  // IWYU pragma: export
#include "rollup/plan.h"

namespace oncelog::rollup {

v1::Figures NoFigures(const Plan& plan);
// An empty value gives NoFigures.
absl::StatusOr<v1::Figures> ParseFigures(const Plan& plan, std::string_view value);

// For a measure without members. False if it needs a number and `text` is none.
bool AddValue(Function function, std::string_view text, v1::Figure& figure);
// Leaves alone the figures of measures with members.
void MergeFigures(const Plan& plan, const v1::Figures& from, v1::Figures& into);

// For a measure with members: one of them has now been seen `count` times, which is more than `count_before`.
void RaiseMember(const Measure& measure, std::string_view text, std::uint64_t count_before, std::uint64_t count,
                 v1::Figure& figure);

// One of the plan's values, as JSON.
std::string RenderValue(const Plan& plan, std::size_t value, const v1::Figures& figures);

}  // namespace oncelog::rollup
