// The catalog as a YAML file.
#pragma once

#include <string>

#include "catalog/change.h"

namespace oncelog::catalog {

// The file's definitions, and its policy if it has one. InvalidArgument has a line for each mistake.
absl::StatusOr<Change> ReadFile(const std::string& yaml);

// Reading it back gives the same catalog.
absl::StatusOr<std::string> WriteFile(const Snapshot& snapshot);

}  // namespace oncelog::catalog
