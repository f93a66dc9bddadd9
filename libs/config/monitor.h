// The `monitor` section. docs/monitor.md explains each setting.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/clock.h"

namespace oncelog::config {

struct GreyRule {
  static constexpr int kBasisPointsOfAll = 10'000;

  std::string name;
  std::vector<std::string> sources;  // Of cohort and baseline alike. Empty: all.
  // Either of these picks a user. With neither, all users are picked.
  std::vector<std::string> users;
  int basis_points = -1;  // `percent`, in hundredths. Negative: not given.
  // These must hold as well.
  std::vector<std::string> versions;
  std::string where;

  friend bool operator==(const GreyRule&, const GreyRule&) = default;
};

struct RateAlerts {
  Duration window = 1min;
  int min_events = 50;
  int drop_percent = 30;
  int spike_percent = 500;

  friend bool operator==(const RateAlerts&, const RateAlerts&) = default;
};

struct Monitor {
  Duration max_lag = 30s;
  int max_names = 500;  // For each source, as is the next.
  int max_versions = 50;
  std::vector<std::string> names;
  std::string version_field = "context.app.version";
  std::uint64_t version_sample = 4 * kMiB;  // A second.
  RateAlerts alerts;
  std::vector<std::string> vip;
  std::vector<GreyRule> grey;
  Duration report_window = 1h;

  friend bool operator==(const Monitor&, const Monitor&) = default;
};

}  // namespace oncelog::config
