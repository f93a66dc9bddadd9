#include "catalog/effort.h"

#include <re2/re2.h>

#include <algorithm>

#include "base/clock.h"

namespace oncelog::catalog {
namespace {

constexpr std::uint64_t kStepsOfValue = 100;
constexpr auto kStepTime = 10ns;

// For each alternative, the validator copies the path to the value, and on a mismatch the text too.
std::uint64_t LoadAt(const Json& value, std::uint64_t path_bytes) {
  std::uint64_t load = kStepsOfValue + path_bytes;
  if (value.IsString()) {
    load += value.GetStringLength();
  } else if (value.IsArray()) {
    for (const Json& item : value.GetArray()) load += LoadAt(item, path_bytes + 4);
  } else if (value.IsObject()) {
    for (const auto& [key, member] : value.GetObject()) load += LoadAt(member, path_bytes + 1 + key.GetStringLength());
  }
  return load;
}

// Of what the value itself must go through, or else the heaviest of its items and members.
std::uint64_t WeightWithoutParts(const Json& schema) {
  // The validator searches its lists from end to end.
  std::uint64_t weight = 1 + ItemsAt(schema, "enum").size() / 1000 + MembersAt(schema, "properties").size() / 200 +
                         ItemsAt(schema, "required").size() / 50 + (Find(schema, "uniqueItems") ? 2 : 0);
  for (const auto& member : MembersAt(schema, "properties")) weight = std::max(weight, WeightOf(member.value));
  for (const Json& item : ItemsAt(schema, "items")) weight = std::max(weight, WeightOf(item));
  for (const std::string_view key : {"items", "additionalItems", "additionalProperties"}) {
    if (const Json* rest = Find(schema, key)) weight = std::max(weight, WeightOf(*rest));
  }
  return weight;
}

}  // namespace

std::uint64_t WeightOf(const Json& draft4) {
  std::uint64_t weight = WeightWithoutParts(draft4);
  for (const std::string_view key : {"allOf", "anyOf", "oneOf"}) {
    for (const Json& part : ItemsAt(draft4, key)) weight += WeightOf(part);
  }
  for (const std::string_view key : {"patternProperties", "dependencies"}) {
    for (const auto& member : MembersAt(draft4, key)) weight += WeightOf(member.value);
  }
  const Json* opposite = Find(draft4, "not");
  return opposite ? weight + WeightOf(*opposite) : weight;
}

std::uint64_t LoadOf(const Json& value) { return LoadAt(value, 0); }

bool Allowance::Spend(std::uint64_t steps) {
  ran_out_ |= steps > steps_left_;
  if (!ran_out_) steps_left_ -= steps;
  return !ran_out_;
}

// A search cannot be stopped, so it pays for its worst case first. Most need a sliver of that, and get the rest back.
bool Allowance::Search(const RE2& pattern, std::string_view text) {
  const std::uint64_t worst = static_cast<std::uint64_t>(pattern.ProgramSize()) * text.size();
  if (!Spend(worst)) return false;
  const SteadyTime start = Clock::System().Steady();
  const bool found = RE2::PartialMatch(text, pattern);
  steps_left_ += worst - std::min(worst, static_cast<std::uint64_t>((Clock::System().Steady() - start) / kStepTime));
  return found;
}

}  // namespace oncelog::catalog
