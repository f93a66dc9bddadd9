#include "block/packer.h"

#include <zstd.h>

#include <array>
#include <utility>

namespace oncelog::block {
namespace {

constexpr std::size_t kFrameBytes = 128 * kKiB;
constexpr std::size_t kDraftedBytesMax = 32 * kMiB;
constexpr std::size_t kGroupOverheadBytes = 32;
constexpr int kZstdLevel = 1;

}  // namespace

Packer::Packer(int range_bits, Sink sink)
    : range_bits_(range_bits), sink_(std::move(sink)), context_(ZSTD_createCCtx(), ZSTD_freeCCtx) {
  ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_compressionLevel, kZstdLevel);
  ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_minMatch, 7);  // As small on events, and a twentieth faster.
}

void Packer::Add(int lane, const event::Entry& entry, std::string_view encoded) {
  const std::size_t slot =
      (static_cast<std::size_t>(lane) << range_bits_) + event::RangeOf(entry.fingerprint, range_bits_);
  if (slot >= drafts_.size()) drafts_.resize(slot + 1);
  Draft& draft = drafts_[slot];
  const int number = GroupOf(draft, entry);
  v1::Group& group = *draft.frame.mutable_groups(number);
  SetTally(group, TallyOf(group) += event::Tally::Of(entry.fingerprint));
  AppendFixed(draft.plain, number);
  draft.plain += encoded;
  drafted_bytes_ += sizeof number + encoded.size();
  if (draft.plain.size() + draft.header_bytes >= kFrameBytes) Finish(slot);
  if (drafted_bytes_ > kDraftedBytesMax) Flush();
}

int Packer::GroupOf(Draft& draft, const event::Entry& entry) {
  const std::int64_t minute = MinuteOf(entry.received_at);
  key_.assign(BytesOf(std::array<std::int64_t, 2>{minute, (std::ssize(entry.source) * 2) + (entry.dead() ? 1 : 0)}));
  key_.append(entry.source).append(entry.name);
  const auto [place, is_new] = draft.group_numbers.try_emplace(key_, draft.frame.groups_size());
  if (is_new) {
    v1::Group& group = *draft.frame.add_groups();
    group.set_name(entry.name);
    group.set_source(entry.source);
    group.set_minute(minute);
    group.set_rejected(entry.dead());
    draft.header_bytes += key_.size() + kGroupOverheadBytes;
  }
  return place->second;
}

void Packer::Flush() {
  for (std::size_t slot = 0; slot < drafts_.size(); ++slot) {
    // A draft that stayed empty gives its buffer back; the others will likely need theirs again.
    if (drafts_[slot].plain.empty()) {
      drafts_[slot].plain.shrink_to_fit();
    } else {
      Finish(slot);
    }
  }
}

void Packer::Finish(std::size_t slot) {
  Draft& draft = drafts_[slot];
  compressed_.resize(std::max(compressed_.size(), ZSTD_compressBound(draft.plain.size())));
  const std::size_t size =
      ZSTD_compress2(context_.get(), compressed_.data(), compressed_.size(), draft.plain.data(), draft.plain.size());
  if (ZSTD_isError(size) != 0) Die(ZSTD_getErrorName(size));
  v1::Frame frame = std::exchange(draft.frame, {});
  frame.set_range_bits(range_bits_);
  frame.set_range(slot & ((1U << range_bits_) - 1));
  frame.set_plain_bytes(draft.plain.size());
  frame.set_payload(compressed_.data(), size);
  drafted_bytes_ -= draft.plain.size();
  draft.plain.clear();
  draft.header_bytes = 0;
  draft.group_numbers.clear();
  sink_(static_cast<int>(slot >> range_bits_), std::move(frame));
}

}  // namespace oncelog::block
