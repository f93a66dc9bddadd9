#include <CLI/CLI.hpp>
#include <csignal>
#include <cstdlib>
#include <functional>
#include <iostream>

#include "cli/audit.h"
#include "cli/check.h"
#include "cli/grey.h"
#include "cli/library_logs.h"
#include "cli/operate.h"
#include "cli/output.h"
#include "cli/serve.h"
#include "cli/setup.h"
#include "cli/verify.h"

namespace oncelog::cli {
namespace {

constexpr int kUsageError = 2;

// Declares the subcommands, and holds the values of their options.
class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", "oncelog " ONCELOG_VERSION);
    app_.require_subcommand(0, 1);
    AddServices();
    AddCheck();
    AddTail();
    AddVerify();
    AddAudit();
    AddGrey();
    AddAdmin();
  }

  int Run(int argc, char** argv) {
    try {
      app_.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
      return app_.exit(error) == 0 ? EXIT_SUCCESS : kUsageError;
    }
    if (!chosen_) {
      std::cerr << app_.help();
      return kUsageError;
    }
    const absl::Status outcome = chosen_();
    // An error without words is that of a closed pipe.
    if (!outcome.message().empty()) Complain(outcome.message());
    return outcome.ok() ? EXIT_SUCCESS : EXIT_FAILURE;
  }

 private:
  using Action = std::function<absl::Status()>;
  using ConfiguredAction = std::function<absl::Status(const config::Config&)>;

  void AddConfigOption(CLI::App& command) {
    command.add_option("-c,--config", config_file_, "The configuration")->type_name("FILE")->capture_default_str();
  }

  CLI::App& Add(CLI::App& parent, std::string_view name, std::string_view summary, Action action) {
    CLI::App& command = *parent.add_subcommand(std::string(name), std::string(summary));
    AddConfigOption(command);
    command.callback([this, action = std::move(action)] { chosen_ = action; });
    return command;
  }

  Action WithConfig(ConfiguredAction action, Role role = Role::kClient) {
    return [this, action = std::move(action), role] {
      const absl::StatusOr<config::Config> config = LoadConfig(config_file_, role);
      return config.ok() ? action(*config) : config.status();
    };
  }

  void AddServices() {
    AddConfigOption(app_);
    Add(app_, "standalone", "Run every service in one process",
        [this] { return Serve(config_file_, AllServices(), {}); });
    for (const ServiceKind& kind : AllServices()) {
      if (kind.summary.empty()) continue;
      CLI::App& command =
          Add(app_, kind.name, kind.summary, [this, &kind] { return Serve(config_file_, {&kind, 1}, only_flows_); });
      if (kind.takes_only) command.add_option("--only", only_flows_, "Run only these flows")->type_name("FLOW");
    }
  }

  void AddCheck() {
    CLI::App& check =
        Add(app_, "check", "Validate the configuration, list its topics and size it",
            WithConfig([this](const auto& config) { return Print(CheckReport(config, traffic_)); }, Role::kServer));
    check.add_option("--events-per-second", traffic_.events_per_second, "The average traffic")
        ->check(CLI::Range(1e-6, 1e9))
        ->capture_default_str();
    check.add_option("--event-bytes", traffic_.event_bytes, "The average size of an event's JSON")
        ->check(CLI::Range(1.0, 1e7))
        ->capture_default_str();
  }

  void AddTail() {
    CLI::App& tail = Add(app_, "tail", "Print a flow's queue, the dead letters or VIP events, as JSON Lines",
                         WithConfig([this](const auto& config) { return Tail(config, tail_); }));
    tail.add_option("FLOW", tail_.name, "The flow; optional with --dead; with --vip, an optional user");
    CLI::Option* dead = tail.add_flag("--dead", tail_.dead, "Print dead letters");
    tail.add_flag("--vip", tail_.vip, "Print the events of the users in monitor.vip")->excludes(dead);
    tail.add_flag("--from-start", tail_.from_start, "Begin with the oldest record, not with the next new one");
    tail.add_flag("--exit-at-end", tail_.exit_at_end, "Stop after the records that are there now");
    tail.parse_complete_callback([this] {
      if (tail_.name.empty() && !tail_.dead && !tail_.vip) throw CLI::RequiredError("FLOW, --dead or --vip");
    });
  }

  void AddVerify() {
    CLI::App& verify = Add(app_, "verify", "Send events to a running install and compare what arrives",
                           WithConfig([this](const auto& config) { return Verify(config, verify_); }));
    verify.add_option("--events", verify_.events, "How many")->check(CLI::Range(1, 100'000'000))->capture_default_str();
    verify.add_option("--url", verify_.url, "Where access is, such as https://events.example.com")->type_name("URL");
    verify.add_option("--ca-file", verify_.ca_file, "The certificates to trust for HTTPS")->check(CLI::ExistingFile);
    AddDuration(verify, "--timeout", verify_.timeout, "Give up after this long without progress");
  }

  void AddAudit() {
    CLI::App& audit = Add(app_, "audit", "Show that every accepted event is accounted for",
                          WithConfig([this](const auto& config) { return Audit(config, audit_); }));
    audit.add_flag("--json", audit_.as_json, "Print JSON");
    audit.add_flag("--deep", audit_.deep, "Also read the queues, and list the events that are missing or added");
    audit.add_option("--trace", audit_.trace, "Show where this event lies in each stage")->type_name("MESSAGE_ID");
    AddDuration(audit, "--since", audit_.since, "Cover the events received in this long");
  }

  void AddGrey() {
    CLI::App& grey = Add(app_, "grey", "Compare a grey rule's cohort with everybody else",
                         WithConfig([this](const auto& config) { return Grey(config, operand_, as_json_); }));
    grey.add_option("RULE", operand_, "A rule in monitor.grey")->required();
    grey.add_flag("--json", as_json_, "Print JSON");
  }

  static void AddDuration(CLI::App& command, const std::string& name, Duration& target, const std::string& summary) {
    const auto set = [name, &target](const std::string& text) {
      const absl::StatusOr<Duration> value = config::ParseDuration(text, 1s, std::chrono::days(3650));
      if (!value.ok()) throw CLI::ValidationError(name, "expected " + std::string(value.status().message()));
      target = *value;
    };
    command.add_option_function<std::string>(name, set, summary)
        ->type_name("DURATION")
        ->default_str(config::FormatDuration(target));
  }

  void AddAdmin() {
    CLI::App& admin = *app_.add_subcommand("admin", "Look at the install, or change it")->require_subcommand(1);
    AddConfigOption(admin);
    Add(admin, "status", "List the tasks and the access nodes",
        WithConfig([this](const auto& config) { return ShowStatus(config, as_json_); }))
        .add_flag("--json", as_json_, "Print JSON");
    const auto add_change = [&](const char* name, const char* summary, const char* operand, auto change) {
      CLI::App& command = Add(admin, name, summary,
                              WithConfig([this, change](const auto& config) { return change(config, operand_); }));
      command.add_option(operand, operand_)->required();
    };
    add_change("retire", "Stop waiting for an access node that is gone", "NODE", RetireNode);
    add_change("skip", "Let a halted task, flow or `fanout` go on past its gap", "TARGET", SkipGap);
    add_change("remove-flow", "Delete the data of a flow that is no longer configured", "FLOW", RemoveFlow);
  }

  CLI::App app_{"oncelog collects tracking events and delivers each one exactly once.", "oncelog"};
  Action chosen_;
  std::string config_file_ = "oncelog.yaml";
  std::vector<std::string> only_flows_;
  Traffic traffic_;
  TailOptions tail_;
  VerifyOptions verify_;
  AuditOptions audit_;
  bool as_json_ = false;
  std::string operand_;
};

}  // namespace
}  // namespace oncelog::cli

int main(int argc, char** argv) {
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  oncelog::cli::AdoptLibraryLogs();
  return oncelog::cli::CommandLine().Run(argc, argv);
}
