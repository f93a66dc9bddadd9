#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "config/config.h"
#include "grey/cohort.h"

namespace oncelog::monitor {

// One configuration, in the form that the monitor works with.
struct Rules {
  static absl::StatusOr<std::shared_ptr<const Rules>> Of(const config::Config& config);

  config::Monitor settings;
  absl::flat_hash_set<std::string> known_names;  // All that the configuration spells out.
  condition::Path version_field;
  absl::flat_hash_set<std::string> vip;
  std::vector<grey::Cohort> cohorts;
};

}  // namespace oncelog::monitor
