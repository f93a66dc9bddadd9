#include "monitor/rules.h"

namespace oncelog::monitor {

absl::StatusOr<std::shared_ptr<const Rules>> Rules::Of(const config::Config& config) {
  const config::Monitor& settings = config.monitor;
  Rules rules{.settings = settings};
  rules.known_names.insert(settings.names.begin(), settings.names.end());
  rules.known_names.insert(config.fanout.pinned.begin(), config.fanout.pinned.end());
  for (const config::Flow& flow : config.flows) {
    for (const std::string& pattern : flow.selection.events) {
      if (!pattern.contains('*')) rules.known_names.insert(pattern);
    }
  }
  ASSIGN_OR_RETURN(rules.version_field, condition::ParsePath(settings.version_field));
  rules.vip.insert(settings.vip.begin(), settings.vip.end());
  for (const config::GreyRule& rule : settings.grey) {
    ASSIGN_OR_RETURN(grey::Cohort cohort, grey::Cohort::Of(rule, settings.version_field));
    rules.cohorts.push_back(std::move(cohort));
  }
  return std::make_shared<const Rules>(std::move(rules));
}

}  // namespace oncelog::monitor
