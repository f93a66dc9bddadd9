// Where `hash` and `remove` look for a value and its copies.
#pragma once

#include <vector>

#include "config/steps.h"
#include "steps/record.h"

namespace oncelog::steps {

struct ConcealTargets {
  std::vector<condition::Path> named;
  std::vector<condition::Path> twins;
  bool watches_message_id = false;
};

// `settings` must be those in the flow's list of steps.
ConcealTargets TargetsOf(const config::step::Conceal& settings, const config::Flow& flow);

}  // namespace oncelog::steps
