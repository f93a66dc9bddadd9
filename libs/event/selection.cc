#include "event/selection.h"

#include <algorithm>

#include "event/entry.h"

namespace oncelog::event {

bool Matches(std::string_view pattern, std::string_view name) {
  std::size_t star = pattern.find('*');
  if (star == std::string_view::npos) return pattern == name;
  if (!name.starts_with(pattern.substr(0, star))) return false;
  name.remove_prefix(star);
  pattern.remove_prefix(star + 1);
  // Taking each middle piece at its first place leaves the most room for the rest.
  for (; (star = pattern.find('*')) != std::string_view::npos; pattern.remove_prefix(star + 1)) {
    const std::size_t found = name.find(pattern.substr(0, star));
    if (found == std::string_view::npos) return false;
    name.remove_prefix(found + star);
  }
  return name.ends_with(pattern);
}

bool Selection::WantsName(std::string_view name) const {
  return std::ranges::any_of(events, [name](const std::string& pattern) { return Matches(pattern, name); });
}

bool Selection::Wants(std::string_view source, std::string_view name) const {
  return (sources.empty() ? source != kVerifySource : std::ranges::contains(sources, source)) && WantsName(name);
}

bool Selection::literal() const {
  return std::ranges::none_of(events, [](const std::string& pattern) { return pattern.contains('*'); });
}

}  // namespace oncelog::event
