#pragma once

#include <span>
#include <string>
#include <vector>

#include "cli/services.h"

namespace oncelog::cli {

// Runs `services` until SIGTERM or SIGINT, or until one has a fault. Call it before the process has other threads.
absl::Status Serve(const std::string& config_file, std::span<const ServiceKind> services,
                   const std::vector<std::string>& only_flows);

}  // namespace oncelog::cli
