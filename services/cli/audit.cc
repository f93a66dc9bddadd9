#include "cli/audit.h"

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "cli/admin_client.h"
#include "cli/message_text.h"
#include "cli/output.h"

namespace oncelog::cli {
namespace {

using Rows = std::vector<std::vector<std::string>>;

std::string OrDash(const std::string& text) { return text.empty() ? "-" : absl::Utf8SafeCEscape(text); }

std::string Balances(const v1::AuditResponse& audit) {
  Rows rows = {{"FLOW", "ACCEPTED", "+ REPLAYED", "= DELIVERED", "+ DUPLICATES", "+ NOT SELECTED", "+ BEFORE START",
                "+ DROPPED", "+ DEAD LETTERS", "+ IN FLIGHT", "UNEXPLAINED"}};
  for (const auto& flow : audit.flows()) {
    rows.push_back({flow.flow()});
    for (const std::int64_t term :
         {flow.accepted(), flow.replayed(), flow.delivered(), flow.duplicates(), flow.not_selected(),
          flow.before_start(), flow.dropped(), flow.dead_letters(), flow.in_flight(), flow.unexplained()}) {
      rows.back().push_back(absl::StrCat(term));
    }
  }
  return Table(rows);
}

std::string AuditText(const v1::AuditResponse& audit) {
  std::string text = absl::StrCat("Events received since ", TimeText(audit.from()), "\n\n", Balances(audit), "\n");
  Rows mismatches = {{"STAGE", "FLOW", "SOURCE", "MINUTE", "MISMATCH"}};
  for (const auto& one : audit.mismatches()) {
    mismatches.push_back({one.stage(), OrDash(one.flow()), OrDash(one.source()), TimeText(one.minute()), one.detail()});
  }
  Rows events = {{"FLOW", "PROBLEM", "FINGERPRINT", "MESSAGE ID"}};
  for (const auto& one : audit.events())
    events.push_back({one.flow(), one.problem(), OrDash(one.fingerprint()), OrDash(one.message_id())});
  for (const Rows& rows : {mismatches, events}) {
    if (rows.size() > 1) absl::StrAppend(&text, Table(rows), "\n");
  }
  for (const std::string& reason : audit.incomplete()) absl::StrAppend(&text, "incomplete: ", reason, "\n");
  return audit.status() == "balanced" ? text + "balanced\n" : text;
}

absl::Status Trace(const AdminClient& client, const AuditOptions& options) {
  ASSIGN_OR_RETURN(const v1::TraceResponse trace, client.Trace(options.trace));
  if (options.as_json) RETURN_IF_ERROR(PrintJson(trace));
  if (trace.sightings().empty()) return absl::NotFoundError("no retained stream holds an event with that messageId");
  Rows rows = {{"STREAM", "OFFSET", "RECEIVED", "FINGERPRINT", "NAME OR REASON"}};
  for (const auto& one : trace.sightings()) {
    rows.push_back({absl::StrCat(one.stream(), "/", one.partition()), absl::StrCat(one.offset()),
                    TimeText(one.received_at()), one.fingerprint(), OrDash(one.detail())});
  }
  return options.as_json ? absl::OkStatus() : Print(Table(rows));
}

}  // namespace

absl::Status Audit(const config::Config& config, const AuditOptions& options) {
  ASSIGN_OR_RETURN(const auto client, AdminClient::Connect(config, Use::kRead));
  if (!options.trace.empty()) return Trace(client, options);
  v1::AuditRequest request;
  request.mutable_since()->set_seconds(options.since / 1s);
  request.set_deep(options.deep);
  ASSIGN_OR_RETURN(const v1::AuditResponse audit, client.Audit(request));
  RETURN_IF_ERROR(options.as_json ? PrintJson(audit) : Print(AuditText(audit)));
  return audit.mismatches().empty() ? absl::OkStatus() : absl::DataLossError("the audit found a mismatch");
}

}  // namespace oncelog::cli
