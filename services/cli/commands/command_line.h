// The subcommands and their options. Each file of this folder declares some, and holds their values.
#pragma once

#include <CLI/CLI.hpp>
#include <functional>
#include <memory>

#include "cli/setup.h"

namespace oncelog::cli {

class CommandLine {
 public:
  using Action = std::function<absl::Status()>;
  using ConfiguredAction = std::function<absl::Status(const config::Config&)>;

  CommandLine();

  // Returns the exit code.
  int Run(int argc, char** argv);

  CLI::App& app() { return app_; }
  const std::string& config_file() const { return config_file_; }
  // A subcommand that takes --config. Of nested ones, only the innermost acts.
  CLI::App& Add(CLI::App& parent, std::string_view name, std::string_view summary, Action action);
  // A subcommand that needs one of its own.
  CLI::App& AddGroup(std::string_view name, std::string_view summary);
  Action WithConfig(ConfiguredAction action, Role role = Role::kClient);
  // A place for the values of options, which lives as long as this object.
  template <class Values>
  Values& Keep() {
    return *static_cast<Values*>(values_.emplace_back(std::make_shared<Values>()).get());
  }

 private:
  void AddConfigOption(CLI::App& command);

  CLI::App app_{"oncelog collects tracking events and delivers each one exactly once.", "oncelog"};
  Action chosen_;
  std::string config_file_ = "oncelog.yaml";
  std::vector<std::shared_ptr<void>> values_;
};

void AddDuration(CLI::App& command, const std::string& name, Duration& target, const std::string& summary);
// A date, or a date and time, in UTC unless it has an offset.
void AddTime(CLI::App& command, const std::string& name, WallTime& target, const std::string& summary);

void AddServices(CommandLine& line);
void AddCheck(CommandLine& line);
void AddOperations(CommandLine& line);
void AddImport(CommandLine& line);
void AddArchive(CommandLine& line);
void AddReplay(CommandLine& line);
void AddCatalog(CommandLine& line);

}  // namespace oncelog::cli
