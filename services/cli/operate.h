// The commands `tail` and `admin`.
#pragma once

#include <string>

#include "base/status.h"
#include "config/config.h"

namespace oncelog::cli {

struct TailOptions {
  std::string name;  // A flow; with `vip`, a user.
  bool dead = false;
  bool vip = false;
  bool from_start = false;
  bool exit_at_end = false;
};

absl::Status Tail(const config::Config& config, const TailOptions& options);

absl::Status ShowStatus(const config::Config& config, bool as_json);
absl::Status RetireNode(const config::Config& config, const std::string& node);
absl::Status SkipGap(const config::Config& config, const std::string& target);
absl::Status RemoveFlow(const config::Config& config, const std::string& flow);

}  // namespace oncelog::cli
