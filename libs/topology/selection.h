#pragma once

#include "config/config.h"

namespace oncelog::topology {

// The patterns of the flow, and those of its join's table.
event::Selection NamesReadBy(const config::Flow& flow);

}  // namespace oncelog::topology
