#pragma once

#include "config/join.h"
#include "config/steps.h"

namespace oncelog::config {

// Whether the steps before the join hash, remove or leave out its key in every event. The join's table is kept from
// events as they came, so such a key would silently match nothing.
bool LosesKeyBeforeJoin(const Steps& steps, const Join& join);

}  // namespace oncelog::config
