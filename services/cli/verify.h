// The command `verify`.
#pragma once

#include <string>

#include "base/status.h"
#include "config/config.h"

namespace oncelog::cli {

struct VerifyOptions {
  std::size_t events = 1000;
  std::string url;         // Of access. Empty: the configured listener.
  std::string ca_file;     // For HTTPS.
  Duration timeout = 60s;  // Without progress.
};

// Prints a summary. OK only if every event arrived once and unchanged.
absl::Status Verify(const config::Config& config, const VerifyOptions& options);

}  // namespace oncelog::cli
