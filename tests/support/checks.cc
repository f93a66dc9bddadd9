#include "support/checks.h"

namespace oncelog::testing {

void Must(const absl::Status& status, std::source_location where) {
  if (!status.ok()) FAIL(where.file_name() << ":" << where.line() << ": " << status.ToString());
}

}  // namespace oncelog::testing
