#include "importer/import.h"

#include <atomic>
#include <csignal>
#include <filesystem>

#include "absl/strings/str_cat.h"
#include "cli/commands/command_line.h"
#include "cli/output.h"
#include "config/values.h"

namespace oncelog::cli {
namespace {

std::atomic<bool> import_stopped = false;

std::string CountOf(std::uint64_t count, std::string_view thing) {
  return absl::StrCat(count, " ", thing, count == 1 ? "" : "s");
}

absl::Status RunImport(const std::string& config_file, importer::Options options) {
  if (!options.url.empty() && options.write_key.empty()) {
    options.write_key = config::ProcessEnvironment("ONCELOG_WRITE_KEY").value_or("");
  }
  config::Config config;
  std::error_code error;
  if (options.write_key.empty() || std::filesystem::exists(config_file, error)) {
    ASSIGN_OR_RETURN(config, LoadConfig(config_file, Role::kClient));
  }
  if (options.follow) {
    for (const int number : {SIGTERM, SIGINT})
      static_cast<void>(std::signal(number, [](int) { import_stopped = true; }));
  }
  importer::Summary summary;
  absl::Status status = importer::Import(config, options, Complain, [] { return import_stopped.load(); }, summary);
  if (status.ok() || summary.events + summary.dead_letters > 0) {
    status.Update(Print(absl::StrCat("sent ", CountOf(summary.events, "event"), " and ",
                                     CountOf(summary.dead_letters, "dead letter"), " from ",
                                     CountOf(summary.files, "file"), "\n")));
  }
  return status;
}

void AddReadingOptions(CLI::App& command, importer::Options& options) {
  command.add_option("--format", options.format, "combined, common, jsonl, csv, or a log_format from nginx.conf")
      ->type_name("FORMAT");
  command.add_option("--map", options.map, "Fill a field of the event from a variable, column or member")
      ->type_name("FIELD=NAME")
      ->allow_extra_args(false);
  // After --map has been stored, which would replace the list.
  command
      .add_option_function<std::string>(
          "--user", [&options](const std::string& name) { options.map.push_back("userId=" + name); },
          "Short for --map userId=NAME")
      ->type_name("NAME");
  command.add_option("--event", options.event, "The name of the events")->type_name("NAME");
  command.add_option("--time-format", options.time_format, "How times are spelled, as for strptime")
      ->type_name("FORMAT");
  command.add_option("--time-zone", options.time_zone, "For times without an offset")
      ->type_name("ZONE")
      ->capture_default_str();
  command.add_option("--decimal", options.decimal, "The decimal mark in CSV")->check(CLI::IsMember({".", ","}));
  command.add_option("--text", options.text_columns, "A CSV column that holds no numbers")
      ->type_name("COLUMN")
      ->allow_extra_args(false);
  command.add_flag("--force", options.force, "Make a dead letter of every line that cannot be read, and never stop");
}

}  // namespace

void AddImport(CommandLine& line) {
  auto& options = line.Keep<importer::Options>();
  CLI::App& command = line.Add(line.app(), "import", "Send access logs, JSON Lines or CSV through access",
                               [&] { return RunImport(line.config_file(), options); });
  command.add_option("FILE", options.paths, "Files, folders or globs, plain or gzip; - is standard input")->required();
  command.add_option("--source", options.source, "The source that the events belong to")->type_name("NAME")->required();
  command.add_flag("--follow", options.follow, "Keep reading as the files grow and are rotated");
  AddReadingOptions(command, options);
  command.add_option("--origin", options.origin, "Tells these files from equal ones, such as another server's")
      ->type_name("NAME");
  command.add_option("--state-dir", options.state_dir, "Where to remember files; by default DATA_DIR/import")
      ->type_name("FOLDER");
  CLI::Option* url = command.add_option("--url", options.url, "Where access is, such as https://events.example.com");
  url->type_name("URL");
  command.add_option("--write-key", options.write_key, "In place of the configuration's; or set ONCELOG_WRITE_KEY")
      ->type_name("KEY")
      ->needs(url);
  command.add_option("--ca-file", options.ca_file, "The certificates to trust for HTTPS")->check(CLI::ExistingFile);
  AddDuration(command, "--timeout", options.timeout, "Give up when access has not answered for this long");
}

}  // namespace oncelog::cli
