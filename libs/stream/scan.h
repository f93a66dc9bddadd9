#pragma once

#include <functional>
#include <map>
#include <string>

#include "stream/log.h"

namespace oncelog::stream {

// Visits every record from `from` on that was committed before this call, and perhaps a few later ones. It waits for
// transactions that are still open before them; Unavailable if that takes longer than any of them may live.
absl::Status Scan(Log& log, const Position& from, const std::function<absl::Status(const Message&)>& visit);

// The current value of each key in a partition of a kLatestPerKey stream.
absl::StatusOr<std::map<std::string, std::string>> ReadLatest(Log& log, const Partition& partition);

// Appends one record, for an operator, under a writer id of its own.
absl::Status AppendOne(Log& log, const Partition& partition, Record record);

}  // namespace oncelog::stream
