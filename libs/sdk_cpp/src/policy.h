// The server's advice on each event name.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "event.h"

namespace oncelog::sdk {

struct Rule {
  std::optional<Rank> rank;
  Millis delay{0};
  double sample_rate = 1;
};

class Policy {
 public:
  // Null unless `text` is a policy of the known version.
  static std::shared_ptr<const Policy> Parse(std::string_view text);

  Rule RuleFor(std::string_view name) const;
  Millis refresh() const { return refresh_; }

 private:
  std::map<std::string, Rule, std::less<>> rules_;
  Millis refresh_{30'000};
};

// Decides by user (FNV-1a), so that a funnel has all of a user's steps or none.
bool IsSampled(std::string_view user, double rate);

}  // namespace oncelog::sdk
