// Reading frames: their headers as they are, and their entries through an Unpacker.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "block/codec.h"
#include "block/group.h"
#include "event/entry.h"

namespace oncelog::block {

inline std::int64_t MinuteOf(WallTime time) {
  return std::chrono::floor<std::chrono::minutes>(time).time_since_epoch().count();
}
inline WallTime StartOfMinute(std::int64_t minute) { return WallTime(std::chrono::minutes(minute)); }

// Of a LedgerLine or anything else with a count and a sum.
template <class Counted>
event::Tally TallyOf(const Counted& counted) {
  return {.count = counted.count(), .sum = counted.sum()};
}

template <class Counted>
void SetTally(Counted& counted, event::Tally tally) {
  counted.set_count(tally.count);
  counted.set_sum(tally.sum);
}

// Of the groups that are not masked.
event::Tally TallyOfFrame(const v1::Frame& frame);

struct Unpacked {
  event::Entry entry;
  std::string_view encoded;
  int group = 0;
};

// For one thread.
class Unpacker {
 public:
  // The entries that are not masked, valid until the next call. DataLoss unless they add up to the frame's header.
  absl::StatusOr<std::span<const Unpacked>> Unpack(const v1::Frame& frame);
  // Of the frame that was unpacked last. They point into it.
  std::span<const Group> groups() const { return groups_; }

 private:
  Decompressor decompressor_;
  std::vector<Group> groups_;
  std::string plain_;
  std::vector<Unpacked> entries_;
  std::vector<event::Tally> tallies_;
};

}  // namespace oncelog::block
