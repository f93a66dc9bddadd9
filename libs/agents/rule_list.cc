#include "agents/rule_list.h"

#include <algorithm>
#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "base/assets.h"
#include "base/bytes.h"
#include "base/status.h"

namespace oncelog::agents {
namespace {

constexpr int kLiteralBytesMin = 3;
using Groups = std::array<std::string_view, 10>;

RE2::Options LiteralOptions() {
  RE2::Options options;
  options.set_literal(true);
  options.set_case_sensitive(false);
  options.set_max_mem(32 * kMiB);
  return options;
}

// `$1` to `$9` stand for groups.
std::string Fill(std::string_view form, const Groups& groups) {
  std::string filled;
  for (std::size_t at = 0; at < form.size(); ++at) {
    if (form[at] == '$' && at + 1 < form.size() && absl::ascii_isdigit(form[at + 1])) {
      filled += groups[form[++at] - '0'];
    } else {
      filled += form[at];
    }
  }
  absl::StripAsciiWhitespace(&filled);
  return filled;
}

}  // namespace

RuleList::RuleList(std::string_view asset) : patterns_(kLiteralBytesMin), literals_(LiteralOptions(), RE2::UNANCHORED) {
  const std::string_view rules = std::ranges::find(assets::StepRules(), asset, &assets::Asset::path)->bytes;
  for (const std::string_view line : absl::StrSplit(rules, '\n')) {
    const std::vector<std::string_view> cells = absl::StrSplit(line, '\t');
    int id = 0;
    if (patterns_.Add(cells.front(), RE2::Options(), &id) != RE2::NoError) Die("RE2 refuses a built-in rule");
    templates_.emplace_back(cells.begin() + 1, cells.end());
  }
  std::vector<std::string> literals;
  patterns_.Compile(&literals);
  for (const std::string& literal : literals) literals_.Add(literal, nullptr);
  if (!literals_.Compile()) Die("the literals of the built-in rules are too many for RE2");
}

std::optional<std::vector<std::string>> RuleList::Apply(std::string_view text) const {
  std::vector<int> found;
  literals_.Match(text, &found);
  const int rule = patterns_.FirstMatch(text, found);
  if (rule < 0) return std::nullopt;
  std::vector<std::string> parts;
  if (templates_[rule].empty()) return parts;
  Groups groups;
  const RE2& pattern = patterns_.GetRE2(rule);
  const int wanted = std::min<int>(pattern.NumberOfCapturingGroups() + 1, groups.size());
  pattern.Match(text, 0, text.size(), RE2::UNANCHORED, groups.data(), wanted);
  for (const std::string_view form : templates_[rule]) parts.push_back(Fill(form, groups));
  return parts;
}

}  // namespace oncelog::agents
