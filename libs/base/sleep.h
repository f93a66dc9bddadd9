#pragma once

#include <stop_token>

#include "base/clock.h"

namespace oncelog {

// Returns false, at once, if `stop` is or gets requested.
bool Sleep(Duration time, const std::stop_token& stop);

}  // namespace oncelog
