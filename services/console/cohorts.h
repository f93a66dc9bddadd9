#pragma once

#include "config/monitor.h"
#include "console/answer.h"
#include "stream/log.h"

namespace oncelog::console {

// A grey rule's cohort against its baseline, the worst names first.
Answer CompareCohort(stream::Log& log, const config::Monitor& config, std::string_view rule);

}  // namespace oncelog::console
