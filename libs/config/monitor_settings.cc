#include <algorithm>
#include <cmath>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "condition/condition.h"
#include "config/rules.h"
#include "config/settings.h"
#include "event/entry.h"

namespace oncelog::config {
namespace {

constexpr std::size_t kGreyRulesMax = 64;

absl::Status CheckEventValue(std::string_view text) {
  if (!text.empty() && text.size() <= event::kFieldBytesMax) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat("1 to ", event::kFieldBytesMax, " bytes"));
}

absl::Status ReadPercent(std::string_view text, int& basis_points) {
  if (text.ends_with('%')) text.remove_suffix(1);
  double percent = 0;
  if (absl::SimpleAtod(text, &percent) && percent >= 0 && percent <= 100) {
    basis_points = static_cast<int>(std::lround(percent * 100));
    if (std::abs((percent * 100) - basis_points) < 1e-6) return absl::OkStatus();
  }
  return absl::InvalidArgumentError("a number from 0 to 100, with at most two decimals");
}

void DeclareGreyRule(Section& section, Config& config, std::set<std::string>& names) {
  GreyRule& rule = config.monitor.grey.emplace_back();
  section.Require("name");
  section.Text("name", rule.name, Unique(CheckFlowName, names, "a name that no other rule has"));
  section.List("sources", rule.sources, [&config](std::string_view name) {
    if (std::ranges::contains(config.sources, name, &Source::name)) return absl::OkStatus();
    return absl::InvalidArgumentError("the name of one of `sources`");
  });
  section.List("users", rule.users, CheckEventValue);
  section.Value("percent", [&rule](std::string_view text) { return ReadPercent(text, rule.basis_points); });
  section.List("versions", rule.versions, CheckEventValue);
  section.Text("where", rule.where, CheckCondition);
  for (const char* key : {"sources", "versions"}) section.RefuseEmptyList(key);
  // An empty list of users picks nobody, not everybody.
  if (section.Has("users")) rule.basis_points = std::max(rule.basis_points, 0);
  if (!section.Has("users") && !section.Has("percent") && !section.Has("versions") && !section.Has("where")) {
    section.Refuse("name", "this rule needs at least one of users, percent, versions and where");
  }
}

void DeclareAlerts(Section& section, RateAlerts& alerts) {
  section.Time("window", alerts.window, 200ms, 24h);
  section.Number("min_events", alerts.min_events, 1, 1'000'000'000);
  section.Number("drop_percent", alerts.drop_percent, 0, 99);
  section.Number("spike_percent", alerts.spike_percent, 101, 1'000'000);
}

}  // namespace

void DeclareMonitor(Section& section, Config& config) {
  Monitor& monitor = config.monitor;
  section.Time("max_lag", monitor.max_lag, 1s, 24h);
  section.Number("max_names", monitor.max_names, 0, 100'000);
  section.Number("max_versions", monitor.max_versions, 0, 10'000);
  section.List("names", monitor.names, CheckPinnedName);
  section.Text("version_field", monitor.version_field,
               [](std::string_view text) { return While("a field", condition::ParsePath(text).status()); });
  section.Size("version_sample", monitor.version_sample, 0, 1024 * kGiB);
  section.Child("alerts", [&monitor](Section& alerts) { DeclareAlerts(alerts, monitor.alerts); });
  section.List("vip", monitor.vip, CheckEventValue);
  std::set<std::string> names;
  section.Items("grey", [&](Section& rule) { DeclareGreyRule(rule, config, names); });
  if (monitor.grey.size() > kGreyRulesMax) {
    section.Refuse("grey", absl::StrCat("has ", monitor.grey.size(), " rules; expected at most ", kGreyRulesMax));
  }
  section.Time("report_window", monitor.report_window, 1s, std::chrono::days(7));
}

}  // namespace oncelog::config
