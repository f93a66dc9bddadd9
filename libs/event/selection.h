#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace oncelog::event {

// Whether `name` matches `pattern`, in which `*` stands for any text and everything else for itself.
bool Matches(std::string_view pattern, std::string_view name);

// Which events a subscriber wants.
struct Selection {
  std::vector<std::string> events;   // Name patterns.
  std::vector<std::string> sources;  // Empty: every source but the reserved one.

  bool WantsName(std::string_view name) const;
  bool Wants(std::string_view source, std::string_view name) const;
  // True if `events` is a plain list of names.
  bool literal() const;

  friend bool operator==(const Selection&, const Selection&) = default;
};

}  // namespace oncelog::event
