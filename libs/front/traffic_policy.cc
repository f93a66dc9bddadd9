#include "front/traffic_policy.h"

#include "absl/strings/str_cat.h"
#include "base/json.h"
#include "tracking/facts.h"

namespace oncelog::front {
namespace {

using catalog::Priority;

std::string AdviceFor(const catalog::Definition& definition, const catalog::Policy& policy) {
  if (definition.priority == Priority::kCore) return R"({"priority":"core"})";
  const auto own = policy.names.find(definition.name);
  const catalog::Throttle& throttle = own == policy.names.end() ? policy.low : own->second;
  std::string advice = R"({"priority":"low")";
  if (throttle.delay > 0s) absl::StrAppend(&advice, R"(,"delayMs":)", throttle.delay / 1ms);
  if (throttle.sample_rate < 1)
    absl::StrAppend(&advice, R"(,"sampleRate":)", absl::HighPrecision(throttle.sample_rate));
  return advice + "}";
}

std::string PolicyJson(const catalog::Snapshot& snapshot) {
  std::string events;
  for (const auto& [name, revision] : snapshot.events) {
    if (revision->definition.priority == Priority::kNormal) continue;
    absl::StrAppend(&events, events.empty() ? "" : ",", JsonString(name), ":",
                    AdviceFor(revision->definition, snapshot.policy.policy));
  }
  return absl::StrCat(R"({"version":1,"refreshSeconds":30,"events":{)", events, "}}");
}

}  // namespace

TrafficPolicy::TrafficPolicy(const catalog::Snapshot& snapshot)
    : document_("application/json", "no-cache", PolicyJson(snapshot)) {
  for (const auto& [name, revision] : snapshot.events) {
    const Priority priority = revision->definition.priority;
    if (priority != Priority::kNormal) priorities_.emplace(name, priority);
    has_core_ |= priority == Priority::kCore;
  }
}

double TrafficPolicy::CeilingOf(const tracking::Upload& upload, std::string_view route_type) const {
  if (priorities_.empty()) return 1;
  double ceiling = kLowCeiling;
  for (const tracking::Message& event : upload.events) {
    const auto found = priorities_.find(tracking::Facts(upload, event, route_type).name);
    if (found == priorities_.end() ? !has_core_ : found->second == Priority::kCore) return 1;
    if (found == priorities_.end()) ceiling = kNormalCeiling;
  }
  return ceiling;
}

}  // namespace oncelog::front
