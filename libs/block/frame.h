// Reading frames: their headers as they are, and their entries through an Unpacker.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "block/stored.h"
#include "event/entry.h"

struct ZSTD_DCtx_s;

namespace oncelog::block {

inline std::int64_t MinuteOf(WallTime time) {
  return std::chrono::floor<std::chrono::minutes>(time).time_since_epoch().count();
}
inline WallTime StartOfMinute(std::int64_t minute) { return WallTime(std::chrono::minutes(minute)); }

// Of a Group, a LedgerLine or anything else with a count and a sum.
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
  Unpacker();

  // The entries that are not masked, valid until the next call. DataLoss unless they add up to the frame's header.
  absl::StatusOr<std::span<const Unpacked>> Unpack(const v1::Frame& frame);

 private:
  std::unique_ptr<ZSTD_DCtx_s, std::size_t (*)(ZSTD_DCtx_s*)> context_;
  std::string plain_;
  std::vector<Unpacked> entries_;
  std::vector<event::Tally> tallies_;
};

}  // namespace oncelog::block
