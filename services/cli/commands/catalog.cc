#include "base/file_system.h"
#include "cli/commands/command_line.h"
#include "cli/output.h"
#include "cli/route.h"
#include "config/values.h"
#include "registry/client.h"

namespace oncelog::cli {
namespace {

using CatalogKind = registry::Command::Kind;

struct CatalogOptions {
  registry::Command command;
  std::string file;
  bool exit_code = false;
};

absl::StatusOr<registry::Answer> AskCatalog(const config::Config& config, const registry::Command& command) {
  ASSIGN_OR_RETURN(const Route route,
                   OpenRoute(config, command.kind == CatalogKind::kApply ? Use::kChange : Use::kRead));
  absl::StatusOr<registry::Answer> answer = route.log
                                                ? registry::RunOn(*route.log, command)
                                                : registry::RunThrough(route.channel, config.admin.token, command);
  if (absl::IsUnavailable(answer.status())) return While("cannot reach " + route.description, answer.status());
  return answer;
}

absl::Status RunCatalog(const config::Config& config, CatalogKind kind, CatalogOptions options) {
  constexpr std::size_t kFileBytesMax = 48 * kMiB;
  options.command.kind = kind;
  if (!options.file.empty()) {
    ASSIGN_OR_RETURN(options.command.operand, FileSystem::Real().ReadWhole(options.file));
    if (options.command.operand.size() > kFileBytesMax) return absl::OutOfRangeError(options.file + " is over 48 MiB");
  }
  const absl::StatusOr<registry::Answer> answer = AskCatalog(config, options.command);
  if (absl::IsInvalidArgument(answer.status()) && !options.file.empty()) return While(options.file, answer.status());
  RETURN_IF_ERROR(answer.status());
  RETURN_IF_ERROR(Print(answer->text));
  if (answer->refused && kind == CatalogKind::kApply) {
    return absl::FailedPreconditionError("nothing was changed, as this would break events in use; --force applies it");
  }
  if (answer->refused) return absl::FailedPreconditionError("this would break events in use, so apply needs --force");
  return answer->differs && options.exit_code ? absl::FailedPreconditionError("the file differs from the catalog")
                                              : absl::OkStatus();
}

}  // namespace

void AddCatalog(CommandLine& line) {
  auto& options = line.Keep<CatalogOptions>();
  CLI::App& group = line.AddGroup("catalog", "Manage event definitions and the traffic policy");
  const auto add = [&](const char* name, const char* summary, CatalogKind kind) -> CLI::App& {
    return line.Add(group, name, summary, line.WithConfig([&options, kind](const auto& config) {
      return RunCatalog(config, kind, options);
    }));
  };
  CLI::App& apply = add("apply", "Make the catalog match a YAML file", CatalogKind::kApply);
  CLI::App& diff = add("diff", "Show what apply would change", CatalogKind::kDiff);
  for (CLI::App* command : {&apply, &diff}) {
    command->add_option("FILE", options.file, "The catalog, as export prints it")->required()->check(CLI::ExistingFile);
    command->add_flag("--force", options.command.force, "Allow changes that break events in use");
    command->add_flag("--prune", options.command.prune, "Also remove the names that the file lacks");
  }
  options.command.author = config::ProcessEnvironment("USER").value_or("");
  apply.add_option("--author", options.command.author, "Who made the change, for the history; by default $USER");
  diff.add_flag("--exit-code", options.exit_code, "Exit with 1 if there is any difference");
  add("export", "Print the catalog as YAML", CatalogKind::kExport);
  add("history", "Print the revisions of an event, or else of the policy, as JSON Lines", CatalogKind::kHistory)
      .add_option("EVENT", options.command.operand, "An event name");
  for (CLI::App* command :
       {&add("typescript", "Print an event's tracking code in TypeScript", CatalogKind::kTypeScript),
        &add("cpp", "Print an event's tracking code in C++", CatalogKind::kCpp)}) {
    command->add_option("EVENT", options.command.operand, "An event name")->required();
  }
}

}  // namespace oncelog::cli
