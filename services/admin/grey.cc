#include "admin/grey.h"

#include "admin/timestamp.h"
#include "grey/report.h"

namespace oncelog::admin {
namespace {

using Name = v1::GreyResponse::Name;

Name::Verdict ToMessage(grey::Verdict verdict) {
  switch (verdict) {
    case grey::Verdict::kStopped:
      return Name::STOPPED;
    case grey::Verdict::kLower:
      return Name::LOWER;
    case grey::Verdict::kHigher:
      return Name::HIGHER;
    case grey::Verdict::kNew:
      return Name::NEW;
    default:
      return Name::UNREMARKABLE;
  }
}

}  // namespace

absl::Status Grey(stream::Log& log, const config::Monitor& config, const v1::GreyRequest& request,
                  v1::GreyResponse& response) {
  ASSIGN_OR_RETURN(const grey::Report report, grey::ReadReport(log, config, request.rule(), Clock::System().Now()));
  if (report.from) {
    *response.mutable_from() = ToTimestamp(*report.from);
    *response.mutable_to() = ToTimestamp(report.to);
  }
  response.mutable_cohort()->set_events(report.events.cohort);
  response.mutable_cohort()->set_active_users(report.users.cohort);
  response.mutable_baseline()->set_events(report.events.baseline);
  response.mutable_baseline()->set_active_users(report.users.baseline);
  response.set_skipped_events(report.skipped);
  for (const grey::Row& row : report.rows) {
    Name& name = *response.add_names();
    name.set_name(row.name);
    name.set_verdict(ToMessage(row.verdict));
    name.set_cohort_events(row.events.cohort);
    name.set_baseline_events(row.events.baseline);
    name.set_cohort_per_user(row.cohort_per_user);
    name.set_baseline_per_user(row.baseline_per_user);
  }
  return absl::OkStatus();
}

}  // namespace oncelog::admin
