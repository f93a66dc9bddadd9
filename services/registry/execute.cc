#include "registry/execute.h"

#include <array>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/json.h"
#include "catalog/file.h"
#include "catalog/json_form.h"
#include "catalog/tracking_code.h"

namespace oncelog::registry {
namespace {

using Request = v1::CatalogRequest;

std::string Describe(std::span<const catalog::Difference> differences) {
  static constexpr auto kSigns = std::to_array<std::string_view>({"+ ", "~ ", "- "});
  std::string text;
  for (const catalog::Difference& one : differences) {
    absl::StrAppend(&text, kSigns[std::to_underlying(one.kind)], one.name.empty() ? "policy" : JsonString(one.name),
                    "\n");
    for (const std::string& detail : one.details) absl::StrAppend(&text, "    ", detail, "\n");
    for (const std::string& reason : one.breaks) absl::StrAppend(&text, "    breaks: ", reason, "\n");
  }
  return text;
}

absl::Status Edit(catalog::Catalog& catalog, const Request& request, v1::CatalogResponse& response) {
  ASSIGN_OR_RETURN(catalog::Change change, catalog::ReadFile(request.operand()));
  change.prune = request.prune();
  change.author = request.author();
  change.force = request.force();
  change.dry_run = request.command() == Request::COMMAND_DIFF;
  ASSIGN_OR_RETURN(const catalog::Outcome outcome, catalog.Apply(std::move(change)));
  response.set_differs(!outcome.differences.empty());
  response.set_refused(outcome.refused);
  response.set_text(response.differs() ? Describe(outcome.differences) : "no changes\n");
  return absl::OkStatus();
}

template <class Revision>
std::string Lines(const std::vector<Revision>& history) {
  std::string lines;
  for (const Revision& revision : history) absl::StrAppend(&lines, catalog::ToJson(revision), "\n");
  return lines;
}

absl::StatusOr<std::string> Show(catalog::Catalog& catalog, const Request& request) {
  ASSIGN_OR_RETURN(const auto snapshot, catalog.Latest());
  const std::string& name = request.operand();
  absl::Status unknown = absl::NotFoundError(absl::StrCat("the catalog has no event ", JsonString(name)));
  switch (request.command()) {
    case Request::COMMAND_EXPORT:
      return catalog::WriteFile(*snapshot);
    case Request::COMMAND_HISTORY:
      if (name.empty()) return Lines(catalog.PolicyHistory());
      if (const auto history = catalog.History(name); !history.empty()) return Lines(history);
      return unknown;
    case Request::COMMAND_TYPESCRIPT:
    case Request::COMMAND_CPP:
      if (snapshot->Find(name) == nullptr) return unknown;
      return catalog::TrackingCode(snapshot->Find(name)->definition, request.command() == Request::COMMAND_CPP
                                                                         ? catalog::Language::kCpp
                                                                         : catalog::Language::kTypeScript);
    default:
      return absl::InvalidArgumentError("this server does not know the command");
  }
}

}  // namespace

absl::Status Execute(catalog::Catalog& catalog, const Request& request, v1::CatalogResponse& response) {
  if (request.command() == Request::COMMAND_APPLY || request.command() == Request::COMMAND_DIFF) {
    return Edit(catalog, request, response);
  }
  ASSIGN_OR_RETURN(*response.mutable_text(), Show(catalog, request));
  return absl::OkStatus();
}

}  // namespace oncelog::registry
