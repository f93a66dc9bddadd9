// The command `audit`.
#pragma once

#include <string>

#include "base/status.h"
#include "config/config.h"

namespace oncelog::cli {

struct AuditOptions {
  Duration since = 24h;
  bool deep = false;
  bool as_json = false;
  std::string trace;  // A messageId, to show in place of the balance.
};

// An error if there is a mismatch, or if the traced event is nowhere.
absl::Status Audit(const config::Config& config, const AuditOptions& options);

}  // namespace oncelog::cli
