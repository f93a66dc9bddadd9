#include "cli/grey.h"

#include <format>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "cli/admin_client.h"
#include "cli/message_text.h"
#include "cli/output.h"

namespace oncelog::cli {
namespace {

using Name = v1::GreyResponse::Name;

// Clients choose the name, so it comes last and cannot speak to the terminal.
std::vector<std::string> RowOf(const Name& name) {
  const double baseline = name.baseline_per_user();
  return {name.verdict() == Name::UNREMARKABLE ? "-" : absl::AsciiStrToLower(Name::Verdict_Name(name.verdict())),
          baseline > 0 ? std::format("{:+.0f}%", 100 * ((name.cohort_per_user() / baseline) - 1)) : "-",
          absl::StrCat(name.cohort_events()),
          std::format("{:.3f}", name.cohort_per_user()),
          absl::StrCat(name.baseline_events()),
          std::format("{:.3f}", baseline),
          absl::Utf8SafeCEscape(name.name())};
}

std::string ReportText(const v1::GreyResponse& report) {
  if (!report.has_from()) return "Nothing yet: no monitor has reported on this rule as it now is.\n";
  const auto side = [](const char* title, const v1::GreyResponse::Side& counts) -> std::vector<std::string> {
    return {title, absl::StrCat(counts.active_users()), absl::StrCat(counts.events())};
  };
  std::vector<std::vector<std::string>> names = {
      {"VERDICT", "CHANGE", "COHORT", "PER USER", "BASELINE", "PER USER", "EVENT"}};
  for (const Name& name : report.names()) names.push_back(RowOf(name));
  return absl::StrCat(
      "From ", TimeText(report.from()), " to ", TimeText(report.to()), "; ", report.skipped_events(),
      " events skipped.\n\n",
      Table({{"SIDE", "ACTIVE USERS", "EVENTS"}, side("cohort", report.cohort()), side("baseline", report.baseline())}),
      "\n", Table(names));
}

}  // namespace

absl::Status Grey(const config::Config& config, const std::string& rule, bool as_json) {
  ASSIGN_OR_RETURN(const auto client, AdminClient::Connect(config, Use::kRead));
  ASSIGN_OR_RETURN(const v1::GreyResponse report, client.Grey(rule));
  return as_json ? PrintJson(report) : Print(ReportText(report));
}

}  // namespace oncelog::cli
