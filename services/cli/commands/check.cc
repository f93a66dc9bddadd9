#include "cli/check.h"

#include <fstream>
#include <sstream>

#include "absl/strings/str_cat.h"
#include "cli/commands/command_line.h"
#include "cli/output.h"
#include "preview/flow_tests.h"
#include "preview/preview.h"

namespace oncelog::cli {
namespace {

struct CheckOptions {
  Traffic traffic;
  std::string flow;
  std::string events_file;
  std::string source;
};

absl::StatusOr<std::vector<preview::Sample>> ReadSamples(const std::string& path) {
  const std::ifstream file(path == "-" ? "/dev/stdin" : path, std::ios::binary);
  if (!file) return absl::ErrnoToStatus(errno, "cannot open it");
  std::ostringstream bytes;
  bytes << file.rdbuf();
  ASSIGN_OR_RETURN(std::vector<preview::Sample> samples, preview::SplitSamples(bytes.view()));
  if (samples.empty()) return absl::InvalidArgumentError("it has no events");
  return samples;
}

absl::Status PrintPreview(const config::Config& config, const config::Flow& flow, const CheckOptions& options) {
  const auto samples = ReadSamples(options.events_file);
  RETURN_IF_ERROR(While(options.events_file, samples.status()));
  ASSIGN_OR_RETURN(const preview::Result result, preview::Preview(config).Run(flow, *samples, options.source));
  for (const std::string& record : result.records) RETURN_IF_ERROR(Print(record + "\n"));
  for (const std::string& letter : result.dead_letters) Complain("dead letter: " + letter);
  Complain(absl::StrCat("delivered: ", result.records.size(), ", not selected: ", result.not_selected, ", dropped: ",
                        result.dropped, ", repeats: ", result.repeats, ", dead letters: ", result.dead_letters.size()));
  return absl::OkStatus();
}

absl::Status RunCheck(const config::Config& config, const CheckOptions& options) {
  std::span<const config::Flow> flows = config.flows;
  if (!options.flow.empty()) {
    const auto flow = std::ranges::find(flows, options.flow, &config::Flow::name);
    if (flow == flows.end()) return UnknownFlow(config, options.flow);
    if (!options.events_file.empty()) return PrintPreview(config, *flow, options);
    flows = {flow, 1};
  }
  if (config.kafka && options.flow.empty()) RETURN_IF_ERROR(stream::CheckKafkaClient(KafkaOptionsOf(config)));
  ASSIGN_OR_RETURN(const int passed, preview::RunFlowTests(config, flows));
  const std::string tests = absl::StrCat("Flow tests passed: ", passed, ".\n");
  if (!options.flow.empty()) return Print(tests);
  return Print(CheckReport(config, options.traffic) + (passed > 0 ? "\n" + tests : ""));
}

}  // namespace

void AddCheck(CommandLine& line) {
  auto& options = line.Keep<CheckOptions>();
  CLI::App& check =
      line.Add(line.app(), "check", "Validate the configuration, test its flows, list its topics and size it",
               line.WithConfig([&](const auto& config) { return RunCheck(config, options); }, Role::kServer));
  check.add_option("--events-per-second", options.traffic.events_per_second, "The average traffic")
      ->check(CLI::Range(1e-6, 1e9))
      ->capture_default_str();
  check.add_option("--event-bytes", options.traffic.event_bytes, "The average size of an event's JSON")
      ->check(CLI::Range(1.0, 1e7))
      ->capture_default_str();
  CLI::Option* flow = check.add_option("--flow", options.flow, "Only run this flow's tests, or its steps on --events");
  CLI::Option* events =
      check
          .add_option("--events", options.events_file, "Print the flow's records for these events; - is standard input")
          ->type_name("FILE")
          ->needs(flow);
  check.add_option("--source", options.source, "The source that the events come from")->needs(events);
}

}  // namespace oncelog::cli
