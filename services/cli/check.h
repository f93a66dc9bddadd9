// The command `check`. It reads nothing but the configuration.
#pragma once

#include <string>

#include "config/config.h"

namespace oncelog::cli {

struct Traffic {
  double events_per_second = 1000;
  double event_bytes = 600;
};

// Upper bounds: every flow is taken to select every event, and nothing to compress.
struct Sizing {
  double dedup_memory_bytes = 0;
  double dedup_disk_bytes = 0;
  double disk_log_hours = 0;  // Until one access node with all the traffic reaches `disk_cap`.
  double log_bytes = 0;       // One replica, over `retention`.
};

Sizing SizeInstall(const config::Config& config, const Traffic& traffic);

// The topics and rights that `config` needs, and its size.
std::string CheckReport(const config::Config& config, const Traffic& traffic);

}  // namespace oncelog::cli
