#include <unistd.h>

#include <atomic>
#include <csignal>
#include <iostream>

#include "absl/strings/str_cat.h"
#include "cli/commands/command_line.h"
#include "cli/output.h"
#include "cli/route.h"
#include "replayer/replayer.h"

namespace oncelog::cli {
namespace {

// A replay that ends in order lets go of its flow's watermark at once.
std::atomic<bool> replay_interrupted = false;

absl::Status SummarizeReplay(const replay::Progress& progress, bool dry_run) {
  std::string summary = absl::StrCat(dry_run ? "Would replay " : "Replayed ", progress.replayed, " events.\n");
  for (const auto& [why, count] : progress.refused) absl::StrAppend(&summary, "Refused ", count, ": ", why, ".\n");
  RETURN_IF_ERROR(Print(summary));
  return progress.refused.empty() ? absl::OkStatus() : absl::FailedPreconditionError("some events were refused");
}

absl::Status Replay(const config::Config& config, replayer::Request request) {
  if (!request.filter.flow.empty() && !HasFlow(config, request.filter.flow))
    return UnknownFlow(config, request.filter.flow);
  ASSIGN_OR_RETURN(const Route route, OpenRoute(config, Use::kChange));
  for (const int number : {SIGINT, SIGTERM}) {
    static_cast<void>(std::signal(number, [](int signal) {
      replay_interrupted = true;
      static_cast<void>(std::signal(signal, SIG_DFL));
    }));
  }
  const bool shows_progress = ::isatty(STDERR_FILENO) != 0;
  request.options.report = [shows_progress](const replay::Progress& progress) {
    if (shows_progress) std::cerr << progress.replayed << " events\r";
    return !replay_interrupted;
  };
  const absl::StatusOr<replay::Progress> progress = route.log
                                                        ? replayer::Run(*route.log, config, request)
                                                        : replayer::Call(route.channel, config.admin.token, request);
  RETURN_IF_ERROR(While("replay on " + route.description, progress.status()));
  if (!request.filter.reason.empty() && progress->replayed == 0 && progress->refused.empty()) {
    Complain(absl::StrCat("none of those open letters has the reason \"", request.filter.reason,
                          "\"; `oncelog tail --dead --from-start` shows theirs"));
  }
  return SummarizeReplay(*progress, request.options.dry_run);
}

}  // namespace

void AddReplay(CommandLine& line) {
  auto& request = line.Keep<replayer::Request>();
  replay::LetterFilter& filter = request.filter;
  CLI::App& command = line.Add(line.app(), "replay", "Send dead letters again, or archived events into a flow",
                               line.WithConfig([&request](const auto& config) { return Replay(config, request); }));
  CLI::Option* flow =
      command.add_option("FLOW", filter.flow, "The flow to fill; with --dead, only this flow's letters");
  CLI::Option* dead = command.add_flag("--dead", "Replay the dead letters that are still open");
  command.add_flag("--archive", request.archive, "Replay the archive into FLOW")->excludes(dead)->needs(flow);
  command.add_option("--reason", filter.reason, "Only letters with this reason")->needs(dead);
  command.add_option("--source", filter.source, "Only letters of this source")->needs(dead);
  command.add_option("--fingerprint", filter.fingerprints, "Only these letters")->needs(dead)->allow_extra_args(false);
  AddTime(command, "--from", filter.from, "The first `timestamp`; with --dead, `receivedAt`");
  AddTime(command, "--to", filter.to, "The end, which is left out");
  command.add_option("--rate", request.options.events_per_second, "Events a second; all at once without it")
      ->check(CLI::Range(0.01, 1e9));
  command.add_flag("--dry-run", request.options.dry_run, "Only count");
  command.parse_complete_callback([&request, dead] {
    if (!request.archive && dead->empty()) throw CLI::RequiredError("--dead or --archive");
  });
}

}  // namespace oncelog::cli
