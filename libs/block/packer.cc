#include "block/packer.h"

#include <utility>

namespace oncelog::block {
namespace {

constexpr std::size_t kFrameBytes = 128 * kKiB;
constexpr std::size_t kDraftedBytesMax = 32 * kMiB;

}  // namespace

Packer::Packer(int range_bits, Codec codec, Sink sink)
    : range_bits_(range_bits), sink_(std::move(sink)), compressor_(codec) {}

void Packer::Add(int lane, const event::Entry& entry, std::invocable<std::string&> auto append) {
  const std::size_t slot =
      (static_cast<std::size_t>(lane) << range_bits_) + event::RangeOf(entry.fingerprint, range_bits_);
  if (slot >= drafts_.size()) drafts_.resize(slot + 1);
  Draft& draft = drafts_[slot];
  const int number = GroupOf(draft, entry);
  draft.tallies[number] += event::Tally::Of(entry.fingerprint);
  const std::size_t before = draft.plain.size();
  AppendFixed(draft.plain, number);
  append(draft.plain);
  drafted_bytes_ += draft.plain.size() - before;
  // Closing it while one more such entry still fits keeps the buffer from doubling.
  if ((2 * draft.plain.size()) - before + draft.groups.size() >= kFrameBytes) Finish(slot);
  if (drafted_bytes_ > kDraftedBytesMax) Flush();
}

void Packer::Add(int lane, const event::Entry& entry) {
  Add(lane, entry, [&entry](std::string& plain) { event::AppendEntry(plain, entry); });
}

void Packer::Add(int lane, const event::Entry& entry, std::string_view encoded) {
  Add(lane, entry, [encoded](std::string& plain) { plain += encoded; });
}

int Packer::GroupOf(Draft& draft, const event::Entry& entry) {
  const Group group{
      .name = entry.name, .source = entry.source, .minute = MinuteOf(entry.received_at), .rejected = entry.dead()};
  // Entries often come sorted by name already.
  if (draft.latest >= 0 && draft.Is(draft.latest, group)) return draft.latest;
  const auto hash = absl::HashOf(group.name, group.source, group.minute, group.rejected);
  const auto [place, is_new] = draft.group_numbers.try_emplace(hash, std::ssize(draft.tallies));
  // Two groups with one hash only cost the second a group for each entry.
  if (!is_new && draft.Is(place->second, group)) return draft.latest = place->second;
  draft.starts.push_back(draft.groups.size());
  draft.tallies.emplace_back();
  AppendGroup(draft.groups, group);
  return draft.latest = static_cast<int>(draft.tallies.size()) - 1;
}

bool Packer::Draft::Is(int number, const Group& group) const {
  const Group own = *GroupIterator(std::string_view(groups).substr(starts[number]));
  return own.name == group.name && own.minute == group.minute && own.rejected == group.rejected &&
         own.source == group.source;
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
  v1::Frame frame;
  frame.set_range_bits(range_bits_);
  frame.set_range(slot & ((1U << range_bits_) - 1));
  frame.mutable_groups()->reserve(draft.groups.size());
  for (GroupIterator untallied(draft.groups); const event::Tally tally : draft.tallies) {
    Group group = *untallied;
    group.tally = tally;
    AppendGroup(*frame.mutable_groups(), group);
    ++untallied;
  }
  frame.set_plain_bytes(draft.plain.size());
  frame.set_codec(compressor_.codec());
  frame.set_payload(compressor_.Compress(draft.plain));
  frame.set_digest(StableHash(frame.payload()));
  drafted_bytes_ -= draft.plain.size();
  draft.Clear();
  sink_(static_cast<int>(slot >> range_bits_), std::move(frame));
}

void Packer::Draft::Clear() {
  groups.clear();
  starts.clear();
  tallies.clear();
  group_numbers.erase(group_numbers.begin(), group_numbers.end());  // Unlike clear, this keeps its memory.
  latest = -1;
  plain.clear();
}

}  // namespace oncelog::block
