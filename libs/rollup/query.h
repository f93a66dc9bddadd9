// Questions to an aggregate's rows. docs/aggregates.md explains the parameters.
#pragma once

#include <limits>
#include <map>
#include <string>
#include <vector>

#include "rollup/cells.h"
#include "rollup/row.h"

namespace oncelog::rollup {

using Parameters = std::map<std::string, std::string>;

struct Query {
  Seconds from = std::numeric_limits<Seconds>::min();
  Seconds to = std::numeric_limits<Seconds>::max();
  int last = 0;                                // 0: all windows.
  std::vector<std::optional<std::string>> by;  // For each field, as AppendGroupText gives it.
  std::optional<std::size_t> sort;             // A value's number.
  bool descending = false;
  int limit = 10'000;
  std::string after;  // A row's key.
};

struct Answer {
  std::vector<Row> rows;
  std::string next;  // Empty if there are no more rows, or they are sorted.
};

struct Budget {
  std::size_t bytes = 0;  // Of the answer, roughly.
  // Asked now and then; an error ends the query.
  std::function<absl::Status()> check = [] { return absl::OkStatus(); };
};

// InvalidArgument names the parameter.
absl::StatusOr<Query> ParseQuery(const Plan& plan, const Parameters& parameters, Seconds now);

// `scan` sees the window and row cells of every partition.
absl::StatusOr<Answer> RunQuery(const Plan& plan, const Query& query, const Scan& scan, const Budget& budget);

}  // namespace oncelog::rollup
