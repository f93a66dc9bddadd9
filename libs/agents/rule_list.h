#pragma once

#include <re2/filtered_re2.h>
#include <re2/set.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace oncelog::agents {

// One of the rule files in the binary. One pass over a text finds the literals that the patterns need, so only a few
// patterns are tried. Thread-safe.
class RuleList {
 public:
  explicit RuleList(std::string_view asset);

  // The templates of the first rule that matches, filled in and trimmed. Nothing if no rule does.
  std::optional<std::vector<std::string>> Apply(std::string_view text) const;

 private:
  re2::FilteredRE2 patterns_;
  RE2::Set literals_;
  std::vector<std::vector<std::string_view>> templates_;
};

}  // namespace oncelog::agents
