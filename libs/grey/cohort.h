#pragma once

#include <string>

#include "absl/container/flat_hash_set.h"
#include "condition/condition.h"
#include "config/monitor.h"

namespace oncelog::grey {

// The events that a grey rule picks. Thread-safe.
class Cohort {
 public:
  static absl::StatusOr<Cohort> Of(const config::GreyRule& rule, std::string_view version_field);

  // Whether the source's events are compared at all.
  bool Covers(std::string_view source) const;
  // `record` is read only if `reads_fields`.
  bool Has(std::string_view user, condition::Subject& record) const;

  bool reads_fields() const { return !rule_.versions.empty() || !rule_.where.empty(); }
  const std::string& name() const { return rule_.name; }
  // The same for rules that are written the same.
  std::uint64_t definition() const { return definition_; }

 private:
  bool Picks(std::string_view user) const;
  bool HasVersion(condition::Subject& record) const;

  config::GreyRule rule_;
  absl::flat_hash_set<std::string> users_;
  condition::Path version_field_;
  condition::Condition where_;
  std::uint64_t salt_ = 0;
  std::uint64_t definition_ = 0;
};

}  // namespace oncelog::grey
