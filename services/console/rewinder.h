// Reads `ingest` backwards, which a log that only reads forwards can do in stretches.
#pragma once

#include <optional>
#include <vector>

#include "block/stored.h"
#include "stream/log.h"

namespace oncelog::console {

// A block of `ingest`, and where it lies.
struct Placed {
  int partition = 0;
  stream::Offset offset{};
  std::size_t bytes = 0;
  v1::Block block;

  // The block is empty if the record cannot be read; the stages and the audit report that.
  static Placed Of(int partition, const stream::Message& message);
};

// The blocks at or after `from` and before `until`. ResourceExhausted if they are too many to hold.
absl::StatusOr<std::vector<Placed>> ReadStretch(stream::Log& log, int partition, stream::Offset from,
                                                stream::Offset until);

// For one thread.
class Rewinder {
 public:
  Rewinder(stream::Log& log, const std::vector<stream::Offset>& ends);

  // Some megabytes of the partition that has gone back least far, or nothing. Not to be called once it is done.
  absl::StatusOr<std::vector<Placed>> Step();

  bool done() const { return !since(); }
  // It has returned all that was written after this time. Empty once it has reached the oldest retained block.
  std::optional<WallTime> since() const;
  // Where the part that it has returned begins.
  stream::Offset start(int partition) const { return partitions_[partition].start; }

 private:
  struct Progress {
    stream::Offset start{};
    // In offsets, which say little about bytes: it adapts to what the last stretch held.
    std::int64_t stride = 64;
    std::optional<WallTime> since = WallTime::max();
  };

  stream::Log& log_;
  std::vector<Progress> partitions_;
};

}  // namespace oncelog::console
