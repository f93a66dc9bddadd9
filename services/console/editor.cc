#include "console/editor.h"

#include <ranges>

#include "catalog/json_form.h"
#include "catalog/tracking_code.h"

namespace oncelog::console {
namespace {

constexpr std::size_t kRevisionsShown = 50;

template <class Revision>
Json NewestFirst(const std::vector<Revision>& history) {
  std::vector<Json> shown;
  for (const Revision& revision : history | std::views::reverse | std::views::take(kRevisionsShown)) {
    shown.push_back(Json::Raw(catalog::ToJson(revision)));
  }
  return shown;
}

Answer Commit(catalog::Catalog& catalog, catalog::Change change, const http::Request& request) {
  change.author = "console";
  change.force = TextOf(request, "force") == "true";
  ASSIGN_OR_RETURN(const catalog::Outcome outcome, catalog.Apply(std::move(change)));
  std::vector<std::string> breaks;
  for (const catalog::Difference& difference : outcome.differences) {
    breaks.insert(breaks.end(), difference.breaks.begin(), difference.breaks.end());
  }
  return Json::Object({{"refused", outcome.refused}, {"breaks", breaks}});
}

Json DescribeThrottle(const catalog::Throttle& throttle, Json name) {
  return Json::Object({{"name", std::move(name)},
                       {"delayMs", std::chrono::floor<std::chrono::milliseconds>(throttle.delay).count()},
                       {"sampleRate", throttle.sample_rate}});
}

}  // namespace

Answer GetEvent(catalog::Catalog& catalog, const http::Request& request) {
  const std::string name = TextOf(request, "name");
  ASSIGN_OR_RETURN(const auto snapshot, catalog.Latest());
  std::vector<Json::Member> answer = {{"history", NewestFirst(catalog.History(name))}};
  if (const catalog::Revision* current = snapshot->Find(name)) {
    ASSIGN_OR_RETURN(const auto typescript, TrackingCode(current->definition, catalog::Language::kTypeScript));
    ASSIGN_OR_RETURN(const auto cpp, TrackingCode(current->definition, catalog::Language::kCpp));
    answer.insert(answer.end(), {{"current", Json::Raw(catalog::ToJson(*current))},
                                 {"schema", current->definition.schema},
                                 {"code", Json::Object({{"typescript", typescript}, {"cpp", cpp}})}});
  }
  return Json::Object(answer);
}

Answer PutEvent(catalog::Catalog& catalog, const http::Request& request) {
  ASSIGN_OR_RETURN(const std::int64_t revision, NumberOf(request, "revision"));
  ASSIGN_OR_RETURN(const catalog::Definition definition, catalog::DefinitionFromJson(request.body));
  return Commit(catalog, {.puts = {definition}, .expected = {{definition.name, revision}}}, request);
}

Answer RemoveEvent(catalog::Catalog& catalog, const http::Request& request) {
  ASSIGN_OR_RETURN(const std::int64_t revision, NumberOf(request, "revision"));
  const std::string name = TextOf(request, "name");
  return Commit(catalog, {.removals = {name}, .expected = {{name, revision}}}, request);
}

Answer GetPolicy(catalog::Catalog& catalog, const http::Request& /*request*/) {
  ASSIGN_OR_RETURN(const auto snapshot, catalog.Latest());
  const catalog::Policy& policy = snapshot->policy.policy;
  std::vector<Json> names;
  names.reserve(policy.names.size());
  for (const auto& [name, throttle] : policy.names) names.push_back(DescribeThrottle(throttle, name));
  return Json::Object(
      {{"low", DescribeThrottle(policy.low, "")}, {"names", names}, {"history", NewestFirst(catalog.PolicyHistory())}});
}

Answer PutPolicy(catalog::Catalog& catalog, const http::Request& request) {
  ASSIGN_OR_RETURN(catalog::Policy policy, catalog::PolicyFromJson(request.body));
  return Commit(catalog, {.policy = std::move(policy)}, request);
}

}  // namespace oncelog::console
