#include "policy.h"

#include <algorithm>
#include <locale>
#include <sstream>

#include "json.h"

namespace oncelog::sdk {
namespace {

constexpr double kYearMs = 365 * 86'400e3;

double NumberAt(std::string_view object, std::string_view path, double missing) {
  std::istringstream text(json::At(object, path));
  text.imbue(std::locale::classic());
  double number = 0;
  return text >> number ? number : missing;
}

Millis ClampedMillis(double ms, double least) {
  return Millis(static_cast<Millis::rep>(std::clamp(ms, least, kYearMs)));
}

Rule ParseRule(std::string_view object) {
  Rule rule;
  const std::string priority = json::At(object, "$.priority");
  if (priority == "core") rule.rank = Rank::kHigh;
  if (priority == "normal") rule.rank = Rank::kNormal;
  if (priority == "low") rule.rank = Rank::kLow;
  rule.delay = ClampedMillis(NumberAt(object, "$.delayMs", 0), 0);
  rule.sample_rate = NumberAt(object, "$.sampleRate", 1);
  return rule;
}

}  // namespace

std::shared_ptr<const Policy> Policy::Parse(std::string_view text) {
  const std::optional<std::string> document = json::Object(text);
  if (!document || json::At(*document, "$.version") != "1") return nullptr;
  auto policy = std::make_shared<Policy>();
  policy->refresh_ = ClampedMillis(1'000 * NumberAt(*document, "$.refreshSeconds", 30), 1'000);
  for (const auto& [name, rule] : json::ObjectsIn(json::Object(json::At(*document, "$.events")).value_or("{}"))) {
    policy->rules_[name] = ParseRule(rule);
  }
  return policy;
}

Rule Policy::RuleFor(std::string_view name) const {
  const auto found = rules_.find(name);
  return found == rules_.end() ? Rule{} : found->second;
}

bool IsSampled(std::string_view user, double rate) {
  std::uint32_t hash = 0x811c9dc5;
  for (const char byte : user) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x01000193;
  return hash / 0x1p32 < rate;
}

}  // namespace oncelog::sdk
