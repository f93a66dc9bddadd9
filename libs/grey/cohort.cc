#include "grey/cohort.h"

#include <algorithm>

#include "event/selection.h"

namespace oncelog::grey {
namespace {

std::uint64_t DefinitionOf(const config::GreyRule& rule, std::string_view version_field) {
  std::uint64_t hash = StableHash(rule.where, StableHash(version_field, rule.basis_points));
  for (const auto* list : {&rule.sources, &rule.users, &rule.versions}) {
    hash = StableHash(BytesOf(list->size()), hash);
    for (const std::string& item : *list) hash = StableHash(item, hash);
  }
  return hash;
}

}  // namespace

absl::StatusOr<Cohort> Cohort::Of(const config::GreyRule& rule, std::string_view version_field) {
  Cohort cohort;
  cohort.rule_ = rule;
  cohort.users_ = {rule.users.begin(), rule.users.end()};
  ASSIGN_OR_RETURN(cohort.version_field_, condition::ParsePath(version_field));
  if (!rule.where.empty()) {
    ASSIGN_OR_RETURN(cohort.where_, condition::Condition::Parse(rule.where));
  }
  cohort.salt_ = StableHash(rule.name);
  cohort.definition_ = DefinitionOf(rule, version_field);
  return cohort;
}

bool Cohort::Covers(std::string_view source) const {
  return rule_.sources.empty() || std::ranges::contains(rule_.sources, source);
}

bool Cohort::Has(std::string_view user, condition::Subject& record) const {
  return Picks(user) && HasVersion(record) && where_.Matches(record);
}

// A user's place among all depends on the rule's name alone, so a higher percentage keeps those of a lower one.
bool Cohort::Picks(std::string_view user) const {
  if (users_.empty() && rule_.basis_points < 0) return true;
  const auto place = static_cast<int>(StableHash(user, salt_) % config::GreyRule::kBasisPointsOfAll);
  return place < rule_.basis_points || users_.contains(user);
}

bool Cohort::HasVersion(condition::Subject& record) const {
  if (rule_.versions.empty()) return true;
  const std::optional<std::string_view> version = record.Text(version_field_);
  return version && std::ranges::any_of(rule_.versions,
                                        [&](const std::string& pattern) { return event::Matches(pattern, *version); });
}

}  // namespace oncelog::grey
