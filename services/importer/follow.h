#pragma once

#include <functional>

#include "importer/run.h"

namespace oncelog::importer {

// Imports the files, their rotations and all that is added to them, until `stopped`.
absl::Status Follow(Run& run, const std::function<bool()>& stopped);

}  // namespace oncelog::importer
