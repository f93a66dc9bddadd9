#include "console/census.h"

#include <algorithm>

#include "block/group.h"
#include "event/entry.h"

namespace oncelog::console {
namespace {

constexpr std::size_t kNamesMax = 50'000;
constexpr std::size_t kNameBytesMax = 8 * kMiB;
constexpr std::size_t kSourcesOfName = 8;
constexpr std::size_t kPlacesOfName = 16;

void Remember(const Census::Place& place, std::vector<Census::Place>& places) {
  const auto later = std::ranges::lower_bound(places, place, std::greater());
  if (later == places.end() ? places.size() == kPlacesOfName : *later == place) return;
  const auto index = later - places.begin();
  if (places.size() == kPlacesOfName) places.pop_back();
  places.insert(places.begin() + index, place);
}

}  // namespace

Census::Seen* Census::Enter(const std::string& name) {
  if (const auto found = names_.find(name); found != names_.end()) return &found->second;
  if (names_.size() == kNamesMax || name_bytes_ + name.size() > kNameBytesMax) {
    overflowed_ = true;
    return nullptr;
  }
  name_bytes_ += name.size();
  return &names_[name];
}

void Census::Add(const Placed& placed) {
  const Place place{
      .written_at = FromMicros(placed.block.written_at()), .partition = placed.partition, .offset = placed.offset};
  for (const v1::Frame& frame : placed.block.frames()) {
    for (const block::Group& group : block::GroupsOf(frame)) {
      Seen* seen = group.rejected || group.source == event::kVerifySource ? nullptr : Enter(std::string(group.name));
      if (seen == nullptr) continue;
      seen->events += group.tally.count;
      if (seen->sources.size() < kSourcesOfName && !std::ranges::contains(seen->sources, group.source)) {
        seen->sources.emplace_back(group.source);
      }
      Remember(place, seen->places);
    }
  }
}

}  // namespace oncelog::console
