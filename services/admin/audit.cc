#include "admin/audit.h"

#include "admin/timestamp.h"
#include "audit/audit.h"

namespace oncelog::admin {
namespace {

void Describe(const audit::Balance& balance, v1::AuditResponse::Flow& out) {
  out.set_flow(balance.flow);
  out.set_accepted(balance.accepted);
  out.set_replayed(balance.replayed);
  out.set_delivered(balance.delivered);
  out.set_duplicates(balance.duplicates);
  out.set_not_selected(balance.not_selected);
  out.set_before_start(balance.before_start);
  out.set_dropped(balance.dropped);
  out.set_dead_letters(balance.dead_letters);
  out.set_in_flight(balance.in_flight);
  out.set_unexplained(balance.unexplained());
}

std::string_view StatusOf(const audit::Report& report) {
  if (!report.mismatches.empty()) return "mismatch";
  return report.incomplete.empty() ? "balanced" : "incomplete";
}

}  // namespace

absl::Status Audit(stream::Log& log, const config::Config& config, const v1::AuditRequest& request,
                   v1::AuditResponse& response) {
  const Duration since =
      request.has_since() ? std::clamp<std::int64_t>(request.since().seconds(), 0, 1LL << 32) * 1s : 24h;
  ASSIGN_OR_RETURN(const audit::Report report, audit::Auditor(log, since).Run(config, request.deep()));
  response.set_status(StatusOf(report));
  *response.mutable_from() = ToTimestamp(report.from);
  response.mutable_incomplete()->Assign(report.incomplete.begin(), report.incomplete.end());
  for (const audit::Balance& balance : report.flows) Describe(balance, *response.add_flows());
  for (const audit::Mismatch& mismatch : report.mismatches) {
    auto& out = *response.add_mismatches();
    out.set_stage(mismatch.stage);
    out.set_flow(mismatch.flow);
    out.set_source(mismatch.source);
    *out.mutable_minute() = ToTimestamp(mismatch.minute);
    out.set_detail(mismatch.detail);
  }
  for (const audit::StrayEvent& event : report.events) {
    auto& out = *response.add_events();
    out.set_flow(event.flow);
    out.set_problem(event.problem);
    out.set_fingerprint(event.fingerprint);
    out.set_message_id(event.message_id);
  }
  return absl::OkStatus();
}

absl::Status Trace(stream::Log& log, const config::Config& config, const v1::TraceRequest& request,
                   v1::TraceResponse& response) {
  if (request.message_id().empty()) return absl::InvalidArgumentError("the messageId to trace is empty");
  ASSIGN_OR_RETURN(const auto sightings, audit::Trace(log, config, request.message_id()));
  for (const audit::Sighting& sighting : sightings) {
    auto& out = *response.add_sightings();
    out.set_stream(sighting.stream);
    out.set_partition(sighting.partition);
    out.set_offset(sighting.offset);
    out.set_fingerprint(sighting.fingerprint);
    *out.mutable_received_at() = ToTimestamp(sighting.received_at);
    out.set_detail(sighting.detail);
  }
  return absl::OkStatus();
}

}  // namespace oncelog::admin
