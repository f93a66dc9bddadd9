// A frame's header. Every flow reads all of it, so it is read in place. Layout: docs/formats.md.
#pragma once

#include <concepts>
#include <iterator>
#include <ranges>
#include <string>
#include <string_view>

#include "base/bytes.h"
#include "block/stored.h"
#include "event/fingerprint.h"

namespace oncelog::block {

// The entries of one frame that share a name, a source and a minute of `receivedAt`.
struct Group {
  std::string_view name;
  std::string_view source;
  std::int64_t minute = 0;
  event::Tally tally;
  bool rejected = false;  // They are dead letters.
  bool masked = false;    // They are still in the payload, but no longer part of the frame.
};

struct StoredGroup {
  std::uint64_t sum;
  std::int64_t minute;
  std::uint32_t count;
  std::uint16_t name_bytes;
  std::uint16_t source_bytes : 14;
  std::uint16_t rejected : 1;
  std::uint16_t masked : 1;
};

inline void AppendGroup(std::string& groups, const Group& group) {
  AppendFixed(groups, StoredGroup{.sum = group.tally.sum,
                                  .minute = group.minute,
                                  .count = static_cast<std::uint32_t>(group.tally.count),
                                  .name_bytes = static_cast<std::uint16_t>(group.name.size()),
                                  .source_bytes = static_cast<std::uint16_t>(group.source.size()),
                                  .rejected = group.rejected,
                                  .masked = group.masked});
  groups.append(group.name).append(group.source);
}

// Ends early at damage, which the counts then give away.
class GroupIterator {
 public:
  using value_type = Group;
  using difference_type = std::ptrdiff_t;

  explicit GroupIterator(std::string_view groups) : rest_(groups) { ++*this; }

  const Group& operator*() const { return group_; }
  GroupIterator& operator++() {
    StoredGroup stored{};
    ended_ = !TakeFixed(rest_, stored) || !TakeBytes(rest_, stored.name_bytes, group_.name) ||
             !TakeBytes(rest_, stored.source_bytes, group_.source);
    group_.minute = stored.minute;
    group_.tally = {.count = stored.count, .sum = stored.sum};
    group_.rejected = stored.rejected != 0;
    group_.masked = stored.masked != 0;
    return *this;
  }
  void operator++(int) { ++*this; }
  bool operator==(std::default_sentinel_t /*end*/) const { return ended_; }

 private:
  std::string_view rest_;
  Group group_;
  bool ended_ = false;
};

// Their texts point into the frame.
inline auto GroupsOf(const v1::Frame& frame) {
  return std::ranges::subrange(GroupIterator(frame.groups()), std::default_sentinel);
}

// Hands `book` the sum of each run of chosen groups that share their source and minute, as a group without a name.
// `chosen` sees each group once, in order.
void SumGroups(const v1::Frame& frame, std::predicate<const Group&> auto chosen,
               std::invocable<const Group&> auto book) {
  Group run;
  for (const Group& group : GroupsOf(frame)) {
    if (!chosen(group)) continue;
    if (group.minute != run.minute || group.source != run.source) {
      if (run.tally.count > 0) book(run);
      run = {.source = group.source, .minute = group.minute};
    }
    run.tally += group.tally;
  }
  if (run.tally.count > 0) book(run);
}

void SumGroups(const v1::Frame& frame, std::invocable<const Group&> auto book) {
  SumGroups(frame, [](const Group& group) { return !group.masked; }, book);
}

}  // namespace oncelog::block
