#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <set>
#include <vector>

#include "monitor/upstreams.h"
#include "stream/log.h"

namespace oncelog::monitor {

// Reads partitions of `ingest` from their newest end, and knows how far behind it is without trusting any other
// machine's clock: it notes where the partitions end now and then, and sees when it gets there. After an error it
// goes on where it was. For one thread.
class Intake {
 public:
  // `missed` events of the block's writer were passed over before it.
  using Visit = std::function<void(int partition, const v1::Block& block, std::uint64_t missed)>;

  static absl::StatusOr<std::unique_ptr<Intake>> Open(stream::Log& log, const Clock& clock,
                                                      const std::set<int>& partitions);
  Intake(stream::Log& log, const Clock& clock) : log_(log), clock_(clock) {}

  // OutOfRange: the next records are gone, and only SkipAhead helps.
  absl::Status Read(Duration wait, const Visit& visit);
  // Notes the ends, unless that was done less than `spacing` ago.
  absl::Status Sound(Duration spacing);
  absl::Status SkipAhead();

  // All that was written before this time has been read or skipped.
  SteadyTime caught_up_at() const { return caught_up_at_; }
  std::optional<WallTime> WatermarkOf(int partition) const;

 private:
  struct Input {
    stream::Position position;
    Upstreams upstreams;
  };
  struct Sounding {
    SteadyTime time;
    std::vector<stream::Offset> ends;
  };

  absl::StatusOr<Sounding> FindEnds();
  absl::Status MoveToEnds();
  absl::Status LearnWriters();
  absl::Status OpenReader();
  void PassSoundings();

  stream::Log& log_;
  const Clock& clock_;
  std::vector<Input> inputs_;
  std::unique_ptr<stream::Reader> reader_;
  std::deque<Sounding> ahead_;
  SteadyTime caught_up_at_;
};

}  // namespace oncelog::monitor
