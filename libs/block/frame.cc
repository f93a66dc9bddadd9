#include "block/frame.h"

#include <algorithm>

namespace oncelog::block {
namespace {

constexpr std::size_t kPlainBytesMax = 2 * event::kBodyBytesMax;

absl::Status Damaged() { return absl::DataLossError("a frame's entries do not match its header"); }

}  // namespace

event::Tally TallyOfFrame(const v1::Frame& frame) {
  event::Tally total;
  for (const Group& group : GroupsOf(frame)) {
    if (!group.masked) total += group.tally;
  }
  return total;
}

absl::StatusOr<std::span<const Unpacked>> Unpacker::Unpack(const v1::Frame& frame) {
  if (frame.plain_bytes() > kPlainBytesMax || frame.range_bits() > event::kRangeBitsMax) return Damaged();
  if (plain_.size() < frame.plain_bytes()) plain_.resize(frame.plain_bytes());
  if (!decompressor_.Decompress(frame.codec(), frame.payload(), {plain_.data(), frame.plain_bytes()})) return Damaged();
  entries_.clear();
  groups_.clear();
  std::ranges::copy(GroupsOf(frame), std::back_inserter(groups_));
  tallies_.assign(groups_.size(), {});
  for (std::string_view rest(plain_.data(), frame.plain_bytes()); !rest.empty();) {
    Unpacked& item = entries_.emplace_back();
    if (!TakeFixed(rest, item.group) || item.group < 0 || item.group >= std::ssize(groups_)) return Damaged();
    item.encoded = rest;
    if (!event::TakeEntry(rest, item.entry) ||
        event::RangeOf(item.entry.fingerprint, static_cast<int>(frame.range_bits())) != frame.range()) {
      return Damaged();
    }
    item.encoded.remove_suffix(rest.size());
    tallies_[item.group] += event::Tally::Of(item.entry.fingerprint);
    if (groups_[item.group].masked) entries_.pop_back();
  }
  if (!std::ranges::equal(tallies_, groups_, {}, {}, &Group::tally)) return Damaged();
  return entries_;
}

}  // namespace oncelog::block
