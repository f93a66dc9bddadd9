#include "cli/check.h"

#include "cli/commands/command_line.h"
#include "cli/output.h"

namespace oncelog::cli {

void AddCheck(CommandLine& line) {
  auto& traffic = line.Keep<Traffic>();
  CLI::App& check =
      line.Add(line.app(), "check", "Validate the configuration, list its topics and size it",
               line.WithConfig([&](const auto& config) { return Print(CheckReport(config, traffic)); }, Role::kServer));
  check.add_option("--events-per-second", traffic.events_per_second, "The average traffic")
      ->check(CLI::Range(1e-6, 1e9))
      ->capture_default_str();
  check.add_option("--event-bytes", traffic.event_bytes, "The average size of an event's JSON")
      ->check(CLI::Range(1.0, 1e7))
      ->capture_default_str();
}

}  // namespace oncelog::cli
