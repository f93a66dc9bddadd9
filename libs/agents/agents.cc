#include "agents/agents.h"

#include <initializer_list>

#include "absl/base/no_destructor.h"
#include "absl/strings/str_cat.h"
#include "agents/rule_list.h"
#include "base/json.h"

namespace oncelog::agents {
namespace {

// The rules' first template is the family; `details` names the others.
std::string Section(const RuleList& rules, std::string_view text, std::initializer_list<std::string_view> details) {
  const std::optional<std::vector<std::string>> parts = rules.Apply(text);
  if (!parts || parts->front().empty()) return R"({"family":"Other"})";
  std::string json = R"({"family":)";
  AppendJsonString(json, parts->front());
  for (std::size_t index = 1; const std::string_view name : details) {
    const std::string& part = (*parts)[index++];
    if (part.empty()) continue;
    absl::StrAppend(&json, ",\"", name, "\":");
    AppendJsonString(json, part);
  }
  return json + '}';
}

}  // namespace

std::string Describe(std::string_view user_agent) {
  static const absl::NoDestructor<RuleList> kBrowsers("user_agent_parsers");
  static const absl::NoDestructor<RuleList> kSystems("os_parsers");
  static const absl::NoDestructor<RuleList> kDevices("device_parsers");
  const std::string_view text = Judged(user_agent);
  return absl::StrCat(R"({"browser":)", Section(*kBrowsers, text, {"major", "minor", "patch"}), R"(,"os":)",
                      Section(*kSystems, text, {"major", "minor", "patch", "patchMinor"}), R"(,"device":)",
                      Section(*kDevices, text, {"brand", "model"}), "}");
}

bool IsCrawler(std::string_view user_agent) {
  static const absl::NoDestructor<RuleList> kCrawlers("crawlers");
  return kCrawlers->Apply(Judged(user_agent)).has_value();
}

}  // namespace oncelog::agents
