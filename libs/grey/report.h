// Compares a rule's cohort with everybody else.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "config/monitor.h"
#include "grey/census.h"
#include "stream/log.h"

namespace oncelog::grey {

// The worst first.
enum class Verdict : std::uint8_t { kStopped, kLower, kHigher, kNew, kUnremarkable };

struct Row {
  std::string name;
  Sides events;
  double cohort_per_user = 0;
  double baseline_per_user = 0;
  Verdict verdict = Verdict::kUnremarkable;
};

struct Report {
  std::optional<WallTime> from;  // Empty if no monitor has written anything in the window.
  WallTime to;
  Sides users;
  Sides events;
  std::uint64_t skipped = 0;
  std::vector<Row> rows;  // The worst first.
};

std::vector<Row> Compare(const Census& census);

// Adds up what all monitors wrote in the report window under the rule as it now is. NotFound: there is no such rule.
absl::StatusOr<Report> ReadReport(stream::Log& log, const config::Monitor& config, std::string_view rule, WallTime now);

}  // namespace oncelog::grey
