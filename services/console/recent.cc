#include "console/recent.h"

#include <algorithm>
#include <ranges>

#include "console/answer.h"

namespace oncelog::console {
namespace {

constexpr std::size_t kRecentBytesMax = 32 * kMiB;
constexpr std::size_t kRecentBlocksMax = 10'000;
constexpr std::size_t kUnpackBytesMax = 128 * kMiB;
constexpr std::size_t kPageEvents = 100;
constexpr std::size_t kPageBytes = 2 * kMiB;

bool Passes(const Recent::Filter& filter, std::string_view source, std::string_view name) {
  return (filter.source.empty() ? source != event::kVerifySource : source == filter.source) && Finds(filter.name, name);
}

// Keeps the newest events that fit on a page. Returns whether any had to go.
bool CutToPage(std::vector<Recent::Picked>& events) {
  std::ranges::stable_sort(events, {}, &Recent::Picked::received_at);
  std::ranges::reverse(events);
  std::size_t kept = 0;
  for (std::size_t bytes = 0; kept < std::min(events.size(), kPageEvents) && bytes < kPageBytes; ++kept) {
    bytes += events[kept].encoded.size();
  }
  const bool cut = kept < events.size();
  events.resize(kept);
  return cut;
}

}  // namespace

void Recent::Add(Placed placed) {
  if (placed.block.frames().empty()) return;
  bytes_ += placed.bytes;
  const std::int64_t written_at = placed.block.written_at();
  blocks_.emplace(written_at, std::move(placed));
  // A small block from before a forgotten one might fit, but would leave a hole in what is shown.
  while (bytes_ > kRecentBytesMax || blocks_.size() > kRecentBlocksMax ||
         (!blocks_.empty() && blocks_.begin()->first < forgotten_written_at_)) {
    const Placed& oldest = blocks_.begin()->second;
    forgotten_written_at_ = std::max(forgotten_written_at_, oldest.block.written_at());
    bytes_ -= oldest.bytes;
    stream::Offset& forgotten = forgotten_[oldest.partition];
    forgotten = std::max(forgotten, oldest.offset);
    blocks_.erase(blocks_.begin());
  }
}

std::size_t Recent::PickFrom(const v1::Frame& frame, const Filter& filter, std::vector<Picked>& picked) {
  const auto passes = [&filter](const block::Group& group) { return Passes(filter, group.source, group.name); };
  if (std::ranges::none_of(block::GroupsOf(frame), passes)) return 0;
  const auto items = unpacker_.Unpack(frame).value_or(std::span<const block::Unpacked>());
  for (const block::Unpacked& item : items) {
    if ((filter.user.empty() || item.entry.user == filter.user) && passes(unpacker_.groups()[item.group])) {
      picked.push_back({.received_at = item.entry.received_at, .encoded = std::string(item.encoded)});
    }
  }
  return frame.plain_bytes();
}

Recent::Page Recent::Pick(const Filter& filter, std::span<const stream::Offset> from) {
  Page page;
  for (const auto& [partition, offset] : forgotten_) page.more |= offset >= from[partition];
  std::size_t unpacked = 0;
  for (const Placed& placed : blocks_ | std::views::values | std::views::reverse) {
    if (placed.offset < from[placed.partition]) continue;
    if (page.events.size() > kPageEvents) break;
    for (const v1::Frame& frame : placed.block.frames()) {
      if (unpacked <= kUnpackBytesMax) unpacked += PickFrom(frame, filter, page.events);
    }
  }
  page.more |= CutToPage(page.events) || unpacked > kUnpackBytesMax;
  return page;
}

}  // namespace oncelog::console
