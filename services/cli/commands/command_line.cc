#include "cli/commands/command_line.h"

#include <cstdlib>
#include <iostream>

#include "cli/output.h"
#include "config/values.h"

namespace oncelog::cli {
namespace {

constexpr int kUsageError = 2;

}  // namespace

CommandLine::CommandLine() {
  app_.set_version_flag("--version", "oncelog " ONCELOG_VERSION);
  app_.require_subcommand(0, 1);
  AddConfigOption(app_);
  for (const auto add : {AddServices, AddCheck, AddOperations, AddImport, AddArchive, AddReplay, AddCatalog})
    add(*this);
}

int CommandLine::Run(int argc, char** argv) {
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

void CommandLine::AddConfigOption(CLI::App& command) {
  command.add_option("-c,--config", config_file_, "The configuration")->type_name("FILE")->capture_default_str();
}

CLI::App& CommandLine::Add(CLI::App& parent, std::string_view name, std::string_view summary, Action action) {
  CLI::App& command = *parent.add_subcommand(std::string(name), std::string(summary));
  AddConfigOption(command);
  command.callback([this, action = std::move(action)] {
    if (!chosen_) chosen_ = action;
  });
  return command;
}

CommandLine::Action CommandLine::WithConfig(ConfiguredAction action, Role role) {
  return [this, action = std::move(action), role] {
    const absl::StatusOr<config::Config> config = LoadConfig(config_file_, role);
    return config.ok() ? action(*config) : config.status();
  };
}

CLI::App& CommandLine::AddGroup(std::string_view name, std::string_view summary) {
  CLI::App& group = *app_.add_subcommand(std::string(name), std::string(summary))->require_subcommand(1);
  AddConfigOption(group);
  return group;
}

void AddDuration(CLI::App& command, const std::string& name, Duration& target, const std::string& summary) {
  const auto set = [name, &target](const std::string& text) {
    const absl::StatusOr<Duration> value = config::ParseDuration(text, 1s, std::chrono::days(3650));
    if (!value.ok()) throw CLI::ValidationError(name, "expected " + std::string(value.status().message()));
    target = *value;
  };
  command.add_option_function<std::string>(name, set, summary)
      ->type_name("DURATION")
      ->default_str(config::FormatDuration(target));
}

void AddTime(CLI::App& command, const std::string& name, WallTime& target, const std::string& summary) {
  const auto set = [name, &target](const std::string& text) {
    const absl::StatusOr<config::Start> value = config::ParseStart(text);
    if (!value.ok() || value->kind != config::Start::Kind::kTime) {
      throw CLI::ValidationError(name, "expected a date or a time, such as 2027-01-31 or 2027-01-31T08:00:00+01:00");
    }
    target = value->time;
  };
  command.add_option_function<std::string>(name, set, summary)->type_name("TIME");
}

}  // namespace oncelog::cli
