// Bad input and I/O trouble return a status; a broken invariant stops the process.
#pragma once

#include <source_location>
#include <string_view>

#include "absl/status/status.h"    // IWYU pragma: export
#include "absl/status/statusor.h"  // IWYU pragma: export

namespace oncelog {

// `status` with "<action>: " before its message.
absl::Status While(std::string_view action, const absl::Status& status);

[[noreturn]] void Die(std::string_view broken_invariant, std::source_location where = std::source_location::current());

}  // namespace oncelog

#define ONCELOG_JOIN_INNER(a, b) a##b
#define ONCELOG_JOIN(a, b) ONCELOG_JOIN_INNER(a, b)

#define RETURN_IF_ERROR(expression)                                                          \
  do {                                                                                       \
    if (absl::Status status_to_return = (expression); !status_to_return.ok()) [[unlikely]] { \
      return status_to_return;                                                               \
    }                                                                                        \
  } while (false)

// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define ASSIGN_OR_RETURN(target, expression)                    \
  auto ONCELOG_JOIN(result_, __LINE__) = (expression);          \
  if (!ONCELOG_JOIN(result_, __LINE__).ok()) [[unlikely]] {     \
    return std::move(ONCELOG_JOIN(result_, __LINE__)).status(); \
  }                                                             \
  target = *std::move(ONCELOG_JOIN(result_, __LINE__))
// NOLINTEND(bugprone-macro-parentheses)
