#include "block/frame.h"

#include <zstd.h>

namespace oncelog::block {
namespace {

constexpr std::size_t kPlainBytesMax = 2 * event::kBodyBytesMax;

absl::Status Damaged() { return absl::DataLossError("a frame's entries do not match its header"); }

}  // namespace

event::Tally TallyOfFrame(const v1::Frame& frame) {
  event::Tally total;
  for (const v1::Group& group : frame.groups()) {
    if (!group.masked()) total += TallyOf(group);
  }
  return total;
}

Unpacker::Unpacker() : context_(ZSTD_createDCtx(), ZSTD_freeDCtx) {}

absl::StatusOr<std::span<const Unpacked>> Unpacker::Unpack(const v1::Frame& frame) {
  if (frame.plain_bytes() > kPlainBytesMax || frame.range_bits() > event::kRangeBitsMax) return Damaged();
  if (plain_.size() < frame.plain_bytes()) plain_.resize(frame.plain_bytes());
  if (ZSTD_decompressDCtx(context_.get(), plain_.data(), frame.plain_bytes(), frame.payload().data(),
                          frame.payload().size()) != frame.plain_bytes()) {
    return Damaged();
  }
  entries_.clear();
  tallies_.assign(frame.groups_size(), {});
  for (std::string_view rest(plain_.data(), frame.plain_bytes()); !rest.empty();) {
    Unpacked item;
    if (!TakeFixed(rest, item.group) || item.group < 0 || item.group >= frame.groups_size()) return Damaged();
    item.encoded = rest;
    if (!event::TakeEntry(rest, item.entry) ||
        event::RangeOf(item.entry.fingerprint, static_cast<int>(frame.range_bits())) != frame.range()) {
      return Damaged();
    }
    item.encoded.remove_suffix(rest.size());
    tallies_[item.group] += event::Tally::Of(item.entry.fingerprint);
    if (!frame.groups(item.group).masked()) entries_.push_back(item);
  }
  for (int group = 0; group < frame.groups_size(); ++group) {
    if (tallies_[group] != TallyOf(frame.groups(group))) return Damaged();
  }
  return entries_;
}

}  // namespace oncelog::block
