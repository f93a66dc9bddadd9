#pragma once

#include <algorithm>
#include <functional>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "base/status.h"

namespace oncelog::rollup {

// As state::Table::Scan.
using Scan = std::function<absl::Status(std::string_view first,
                                        const std::function<bool(std::string_view, std::string_view)>& visit)>;

// Visits the cells whose keys start with `prefix`, from `first` on, while `visit` returns true. Returns whether it
// came to their end.
inline absl::StatusOr<bool> VisitCells(
    const Scan& scan, std::string_view prefix, std::string_view first,
    absl::FunctionRef<absl::StatusOr<bool>(std::string_view key, std::string_view value)> visit) {
  absl::StatusOr<bool> going = true;
  RETURN_IF_ERROR(scan(std::max(prefix, first), [&](std::string_view key, std::string_view value) {
    if (!key.starts_with(prefix)) return false;
    going = visit(key, value);
    return going.value_or(false);
  }));
  return going;
}

}  // namespace oncelog::rollup
