#include "absl/strings/str_cat.h"
#include "archive/merge.h"
#include "archiver/service.h"
#include "cli/commands/command_line.h"
#include "cli/output.h"

namespace oncelog::cli {
namespace {

absl::Status MergeArchive(const config::Config& config, const archive::MergeOptions& options) {
  RETURN_IF_ERROR(archiver::CheckConfigured(config));
  ASSIGN_OR_RETURN(const archive::MergeSummary done, archive::Merge(*config.archive, options));
  return Print(
      absl::StrCat("merged ", done.events, " events from ", done.files_read, " files into ", done.files_written, "\n"));
}

}  // namespace

void AddArchive(CommandLine& line) {
  auto& options = line.Keep<archive::MergeOptions>();
  CLI::App& merge =
      line.Add(*line.app().get_subcommand("archive"), "merge", "Copy the archive into a tree of few, large files",
               line.WithConfig([&](const config::Config& config) { return MergeArchive(config, options); }));
  merge.add_option("--into", options.into, "A folder or s3://BUCKET/PREFIX, apart from the archive")
      ->type_name("URI")
      ->required();
  AddTime(merge, "--from", options.from, "Only the hours from this time on");
  AddTime(merge, "--to", options.to, "Only the hours that begin before this time");
}

}  // namespace oncelog::cli
