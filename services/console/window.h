// Finds where the recent part of each stream begins. The log has no index by time, so this probes ever further back.
#pragma once

#include <map>

#include "config/config.h"
#include "stream/log.h"

namespace oncelog::console {

using Starts = std::map<stream::Partition, stream::Offset>;

// For each partition on the way from `ingest` to the queues, the place of a record older than `since`, if one is found
// before its oldest. A queue is judged by `receivedAt`, so a replay or a late node can make its part too short.
absl::StatusOr<Starts> FindStarts(stream::Log& log, const config::Config& config, WallTime since);

}  // namespace oncelog::console
