#pragma once

#include <functional>
#include <string>
#include <vector>

#include "stream/log.h"

namespace oncelog::stream {

using Visit = std::function<absl::Status(const Message&)>;

// Reads some partitions up to their current ends, as often as asked. For one thread.
class Follower {
 public:
  // A message's `input` is its partition's place in `from`.
  Follower(Log& log, std::vector<Position> from) : log_(log), from_(std::move(from)) {}

  // Visits every record that was committed before this call, and perhaps a few later ones. It waits for transactions
  // that are still open before them; Unavailable if that takes longer than any of them may live.
  absl::Status CatchUp(const Visit& visit);

 private:
  Log& log_;
  std::vector<Position> from_;
};

// One CatchUp of one partition.
absl::Status Scan(Log& log, const Position& from, const Visit& visit);

// The start of each partition of `stream`.
absl::StatusOr<std::vector<Position>> StartOf(Log& log, const std::string& stream);

// Appends one record, for an operator, under a writer id of its own.
absl::Status AppendOne(Log& log, const Partition& partition, Record record);

}  // namespace oncelog::stream
