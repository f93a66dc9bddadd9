#pragma once

#include <string>

#include "base/status.h"
#include "config/config.h"

namespace oncelog::cli {

// Prints the report on a grey rule.
absl::Status Grey(const config::Config& config, const std::string& rule, bool as_json);

}  // namespace oncelog::cli
