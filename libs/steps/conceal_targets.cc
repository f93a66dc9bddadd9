#include "steps/conceal_targets.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "absl/strings/str_cat.h"
#include "base/json.h"
#include "config/step_fields.h"

namespace oncelog::steps {
namespace {

// One spelling for each field.
std::string Spell(Route route) {
  std::string text;
  for (const condition::Step& step : route) {
    if (const auto* name = std::get_if<std::string>(&step)) {
      text += JsonString(*name);
    } else {
      const auto* index = std::get_if<std::size_t>(&step);
      absl::StrAppend(&text, "[", index == nullptr ? "*" : absl::StrCat(*index), "]");
    }
  }
  return text;
}

// SDKs and access copy traits between `traits` and `context.traits`, and mobile SDKs keep the user's ids among them.
std::vector<condition::Path> TwinsOf(const condition::Path& path) {
  const auto inside = [](const char* name, condition::Path rest) {
    rest.insert(rest.begin(), name);
    return rest;
  };
  const std::string spelled = Spell(path);
  if (spelled.starts_with(R"("context""traits")")) return {condition::Path(path.begin() + 1, path.end())};
  if (spelled.starts_with(R"("traits")")) return {inside("context", path)};
  if (spelled != R"("userId")" && spelled != R"("anonymousId")") return {};
  return {inside("traits", path), inside("context", inside("traits", path))};
}

// `path`, and what it was called before each earlier `rename`, which leaves the twins of the old name behind.
std::vector<condition::Path> NamesOf(const condition::Path& path, std::span<const config::Step> earlier) {
  std::vector<condition::Path> names = {path};
  for (const config::Step& step : earlier | std::views::reverse) {
    const auto* rename = std::get_if<config::step::Rename>(&step.action);
    if (rename == nullptr) continue;
    for (const condition::Path& name : auto(names)) {
      for (const auto& [from, to] : rename->targets) {
        const condition::Path target = Field(to).path;
        if (!config::Covers(target, name) && !config::Covers(name, target)) continue;
        std::ranges::copy(name | std::views::drop(target.size()),
                          std::back_inserter(names.emplace_back(Field(from).path)));
      }
    }
  }
  return names;
}

const config::step::Conceal* ConcealIn(const config::Step& step) {
  return std::get_if<config::step::Conceal>(&step.action);
}

// The fields that are concealed by name in every event that `own` applies to.
std::set<std::string> NamedAlongWith(const config::Step& own, const std::vector<config::Step>& steps) {
  std::set<std::string> named;
  for (const config::Step& step : steps) {
    const config::step::Conceal* other = ConcealIn(step);
    if (other == nullptr || (!step.only_if.empty() && step.only_if != own.only_if)) continue;
    for (const std::string& field : other->fields) named.insert(Spell(Field(field).path));
  }
  return named;
}

}  // namespace

// A field that the flow names itself is left to that step, or it would be hashed twice.
ConcealTargets TargetsOf(const config::step::Conceal& settings, const config::Flow& flow) {
  const std::vector<config::Step>& steps = flow.steps->list;
  const auto own = std::ranges::find(steps, &settings, ConcealIn);
  std::set<std::string> taken = NamedAlongWith(*own, steps);
  ConcealTargets targets{.watches_message_id = !taken.contains(R"("messageId")")};
  for (const std::string& field : settings.fields) {
    for (const condition::Path& name : NamesOf(targets.named.emplace_back(Field(field).path), {steps.begin(), own})) {
      for (condition::Path& twin : TwinsOf(name)) {
        if (taken.insert(Spell(twin)).second) targets.twins.push_back(std::move(twin));
      }
    }
  }
  return targets;
}

}  // namespace oncelog::steps
