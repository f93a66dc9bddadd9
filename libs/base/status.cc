#include "base/status.h"

#include <cstdlib>

#include "absl/strings/str_cat.h"
#include "base/logging.h"

namespace oncelog {

absl::Status While(std::string_view action, const absl::Status& status) {
  return status.ok() ? status : absl::Status(status.code(), absl::StrCat(action, ": ", status.message()));
}

void Die(std::string_view broken_invariant, std::source_location where) {
  logging::Error("broken invariant",
                 {{"what", broken_invariant}, {"where", absl::StrCat(where.file_name(), ":", where.line())}});
  std::abort();
}

}  // namespace oncelog
