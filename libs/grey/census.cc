#include "grey/census.h"

#include "base/bytes.h"
#include "oncelog/v1/grey.pb.h"

namespace oncelog::grey {
namespace {

constexpr std::size_t kNameBytesMax = 256;  // So that a page fits in a record.

Sides SidesOf(const v1::CohortPage::Events& events) { return {events.cohort(), events.baseline()}; }

void SetSides(v1::CohortPage::Events& events, Sides sides) {
  events.set_cohort(sides.cohort);
  events.set_baseline(sides.baseline);
}

}  // namespace

void Census::Add(bool in_cohort, std::string_view name, std::string_view user) {
  (in_cohort ? cohort_users_ : baseline_users_).Add(StableHash(user));
  const Sides one = in_cohort ? Sides{.cohort = 1} : Sides{.baseline = 1};
  if (name.size() <= kNameBytesMax) {
    events_.Add(name, one);
  } else {
    events_.AddUnlisted(one);
  }
}

void Census::Merge(const v1::CohortPage& page) {
  // The report is best effort: a damaged page counts no users.
  cohort_users_.Merge(page.cohort_users()).IgnoreError();
  baseline_users_.Merge(page.baseline_users()).IgnoreError();
  for (const v1::CohortPage::Events& events : page.names()) events_.Add(events.name(), SidesOf(events));
  events_.AddUnlisted(SidesOf(page.unlisted()));
}

void Census::Save(v1::CohortPage& page) const {
  page.set_cohort_users(cohort_users_.Serialize());
  page.set_baseline_users(baseline_users_.Serialize());
  for (const auto& [name, sides] : events_.Ranked()) {
    v1::CohortPage::Events& events = *page.add_names();
    events.set_name(name);
    SetSides(events, sides);
  }
  SetSides(*page.mutable_unlisted(), events_.unlisted());
}

}  // namespace oncelog::grey
