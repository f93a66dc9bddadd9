#include "grey/report.h"

#include <cmath>
#include <tuple>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "block/stored.h"
#include "grey/cohort.h"
#include "oncelog/v1/grey.pb.h"
#include "stream/scan.h"
#include "topology/topology.h"

namespace oncelog::grey {
namespace {

// The square root of a Poisson count has a standard deviation of a half.
constexpr double kThreeDeviations = 1.5;
constexpr double kNotableRatio = 0.8;

double AtMost(std::uint64_t count) { return std::pow(std::sqrt(count) + kThreeDeviations, 2); }
double AtLeast(std::uint64_t count) { return std::pow(std::max(std::sqrt(count) - kThreeDeviations, 0.0), 2); }

double PerUser(std::uint64_t events, std::uint64_t users) {
  return users == 0 ? 0 : static_cast<double>(events) / static_cast<double>(users);
}

// The highest that cohort over baseline, per user, can be once chance is allowed for.
double RatioAtMost(Sides events, Sides users) {
  const double baseline = AtLeast(events.baseline) * static_cast<double>(users.cohort);
  if (baseline == 0 || users.baseline == 0) return HUGE_VAL;
  return AtMost(events.cohort) * static_cast<double>(users.baseline) / baseline;
}

double InverseAtMost(Sides events, Sides users) {
  return RatioAtMost({events.baseline, events.cohort}, {users.baseline, users.cohort});
}

Verdict Judge(Sides events, Sides users) {
  if (RatioAtMost(events, users) < kNotableRatio) return events.cohort == 0 ? Verdict::kStopped : Verdict::kLower;
  if (InverseAtMost(events, users) < kNotableRatio) return events.baseline == 0 ? Verdict::kNew : Verdict::kHigher;
  return Verdict::kUnremarkable;
}

absl::StatusOr<Cohort> FindCohort(const config::Monitor& config, std::string_view name) {
  const auto rule = std::ranges::find(config.grey, name, &config::GreyRule::name);
  if (rule != config.grey.end()) return Cohort::Of(*rule, config.version_field);
  const std::string names =
      absl::StrJoin(config.grey, ", ", [](std::string* out, const config::GreyRule& known) { *out += known.name; });
  return absl::NotFoundError(
      absl::StrCat("unknown grey rule \"", name, "\"; the configuration has ", names.empty() ? "none" : names));
}

}  // namespace

std::vector<Row> Compare(const Census& census) {
  const Sides users = census.users();
  std::vector<Row> rows;
  for (auto& [name, events] : census.events().Ranked()) {
    rows.push_back({.name = std::move(name),
                    .events = events,
                    .cohort_per_user = PerUser(events.cohort, users.cohort),
                    .baseline_per_user = PerUser(events.baseline, users.baseline),
                    .verdict = Judge(events, users)});
  }
  std::ranges::sort(rows, {}, [users](const Row& row) {
    const double nearness = std::min(RatioAtMost(row.events, users), InverseAtMost(row.events, users));
    return std::tuple(row.verdict, nearness, std::string_view(row.name));
  });
  return rows;
}

absl::StatusOr<Report> ReadReport(stream::Log& log, const config::Monitor& config, std::string_view rule,
                                  WallTime now) {
  ASSIGN_OR_RETURN(const Cohort cohort, FindCohort(config, rule));
  absl::StatusOr<std::vector<stream::Position>> start = stream::StartOf(log, topology::kCohorts);
  if (absl::IsNotFound(start.status())) return Report{};
  RETURN_IF_ERROR(start.status());

  Report report;
  Census census;
  RETURN_IF_ERROR(stream::Follower(log, *std::move(start)).CatchUp([&](const stream::Message& message) {
    if (message.record.key != rule) return absl::OkStatus();
    v1::CohortPage page;
    RETURN_IF_ERROR(block::Parse(message.record.value, page));
    if (page.definition() == cohort.definition() && FromMicros(page.to()) > now - config.report_window) {
      census.Merge(page);
      report.from = std::min(report.from.value_or(WallTime::max()), FromMicros(page.from()));
      report.to = std::max(report.to, FromMicros(page.to()));
      report.skipped += page.skipped();
    }
    return absl::OkStatus();
  }));
  report.users = census.users();
  report.rows = Compare(census);
  report.events = census.events().unlisted();
  for (const Row& row : report.rows) report.events += row.events;
  return report;
}

}  // namespace oncelog::grey
