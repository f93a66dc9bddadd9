#pragma once

#include <span>

#include "base/status.h"
#include "config/config.h"

namespace oncelog::preview {

// Loads the files of these flows of `config`, and runs their test cases. Returns how many passed.
//   FailedPrecondition: the message says, for each test that failed, what was expected and what came.
absl::StatusOr<int> RunFlowTests(const config::Config& config, std::span<const config::Flow> flows);

}  // namespace oncelog::preview
