#include "strategy/feed_cursor.h"

#include <algorithm>

#include "absl/strings/escaping.h"
#include "absl/strings/strip.h"
#include "base/bytes.h"

namespace oncelog::strategy {
namespace {

constexpr std::string_view kVersion = "c2.";
constexpr std::uint16_t kSameMembers = 0xFFFF;  // In place of their count: those of the mark before.

bool Same(const Members& a, const Members& b) { return a == b || (a && b && *a == *b); }

// `members` holds those of the mark before.
bool TakeMembers(std::string_view& bytes, Members& members) {
  std::uint16_t count = 0;
  if (!TakeFixed(bytes, count)) return false;
  if (count == kSameMembers) return true;
  std::vector<MemberId> ids(count);
  if (!std::ranges::all_of(ids, [&bytes](MemberId& id) { return TakeFixed(bytes, id); })) return false;
  members = ids.empty() ? nullptr : std::make_shared<const std::vector<MemberId>>(std::move(ids));
  return true;
}

bool TakeGone(std::string_view& bytes, std::map<NodeKey, WallTime>& gone) {
  std::uint8_t count = 0;
  if (!TakeFixed(bytes, count) || count > FeedCursor::kGoneMax) return false;
  for (; count > 0; --count) {
    NodeKey node{};
    std::int64_t time = 0;
    if (!TakeFixed(bytes, node) || !TakeFixed(bytes, time)) return false;
    gone[node] = FromMicros(time);
  }
  return true;
}

bool TakeCursor(std::string_view bytes, FeedCursor& cursor) {
  std::uint64_t checksum = 0;
  std::int64_t since = 0;
  if (!TakeFixed(bytes, checksum) || checksum != StableHash(bytes) || !TakeFixed(bytes, since) ||
      !TakeFixed(bytes, cursor.member) || !TakeGone(bytes, cursor.gone)) {
    return false;
  }
  cursor.since = FromMicros(since);
  for (Mark mark; !bytes.empty();) {
    NodeKey node{};
    if (!TakeFixed(bytes, node) || !TakeFixed(bytes, mark.position) || !TakeMembers(bytes, mark.members)) return false;
    cursor.marks[node] = mark;
  }
  return true;
}

}  // namespace

MemberId OwnerOf(std::string_view user, const std::vector<MemberId>& members) {
  const std::uint64_t seed = StableHash(user);
  return std::ranges::max(members, {}, [seed](const MemberId& id) { return StableHash(BytesOf(id), seed); });
}

void FeedCursor::SetMark(NodeKey node, Mark mark) {
  marks[node] = std::move(mark);
  gone.erase(node);
}

void FeedCursor::Forget(NodeKey node, WallTime gone_at) {
  marks.erase(node);
  gone[node] = gone_at;
  // Should the oldest return after all, its events repeat, and none is lost.
  if (gone.size() > kGoneMax)
    gone.erase(std::ranges::min_element(gone, {}, [](const auto& one) { return one.second; }));
}

WallTime FeedCursor::StartOf(NodeKey node) const {
  const auto went = gone.find(node);
  return went == gone.end() ? since : std::max(since, went->second);
}

absl::StatusOr<FeedCursor> FeedCursor::Parse(std::string_view text) {
  FeedCursor cursor;
  std::string bytes;
  if (absl::ConsumePrefix(&text, kVersion) && absl::WebSafeBase64Unescape(text, &bytes) && TakeCursor(bytes, cursor)) {
    return cursor;
  }
  return absl::InvalidArgumentError("The cursor is not one that a response of this release has held.");
}

std::string FeedCursor::ToText() const {
  std::string bytes;
  AppendFixed(bytes, ToMicros(since));
  AppendFixed(bytes, member);
  AppendFixed(bytes, static_cast<std::uint8_t>(gone.size()));
  for (const auto& [node, time] : gone) {
    AppendFixed(bytes, node);
    AppendFixed(bytes, ToMicros(time));
  }
  Members before;
  for (const auto& [node, mark] : marks) {
    AppendFixed(bytes, node);
    AppendFixed(bytes, mark.position);
    if (Same(mark.members, before)) {
      AppendFixed(bytes, kSameMembers);
    } else if (!mark.members) {
      AppendFixed(bytes, std::uint16_t{0});
    } else {
      AppendFixed(bytes, static_cast<std::uint16_t>(mark.members->size()));
      for (const MemberId id : *mark.members) AppendFixed(bytes, id);
    }
    before = mark.members;
  }
  bytes.insert(0, BytesOf(StableHash(bytes)));
  return std::string(kVersion) + absl::WebSafeBase64Escape(bytes);
}

}  // namespace oncelog::strategy
