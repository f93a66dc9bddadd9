#pragma once

#include <catch2/catch_test_macros.hpp>  // IWYU pragma: export
#include <source_location>

#include "base/status.h"

namespace oncelog::testing {

// Ends the test, with the status's message, unless it is OK.
void Must(const absl::Status& status, std::source_location where = std::source_location::current());

template <class T>
T Must(absl::StatusOr<T> result, std::source_location where = std::source_location::current()) {
  Must(result.status(), where);
  return *std::move(result);
}

}  // namespace oncelog::testing
