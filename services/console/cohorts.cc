#include "console/cohorts.h"

#include <array>
#include <ranges>

#include "grey/report.h"

namespace oncelog::console {
namespace {

constexpr std::size_t kCohortNamesShown = 200;
constexpr auto kVerdicts = std::to_array<std::string_view>({"stopped", "lower", "higher", "new", "unremarkable"});

Json BothSides(Json cohort, Json baseline) {
  return Json::Object({{"cohort", std::move(cohort)}, {"baseline", std::move(baseline)}});
}

}  // namespace

Answer CompareCohort(stream::Log& log, const config::Monitor& config, std::string_view rule) {
  ASSIGN_OR_RETURN(const grey::Report report, grey::ReadReport(log, config, rule, Clock::System().Now()));
  std::vector<Json> names;
  for (const grey::Row& row : report.rows | std::views::take(kCohortNamesShown)) {
    names.push_back(Json::Object({{"name", row.name},
                                  {"verdict", kVerdicts[std::to_underlying(row.verdict)]},
                                  {"events", BothSides(row.events.cohort, row.events.baseline)},
                                  {"perUser", BothSides(row.cohort_per_user, row.baseline_per_user)}}));
  }
  return Json::Object({{"from", report.from},
                       {"users", BothSides(report.users.cohort, report.users.baseline)},
                       {"events", BothSides(report.events.cohort, report.events.baseline)},
                       {"skipped", report.skipped},
                       {"names", names},
                       {"nameCount", report.rows.size()}});
}

}  // namespace oncelog::console
