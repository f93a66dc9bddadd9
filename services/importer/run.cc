#include "importer/run.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/bytes.h"
#include "importer/formats.h"
#include "importer/paths.h"

namespace oncelog::importer {
namespace {

// What has been sent to one source of one install says nothing of another.
Path MemoryFolder(const config::Config& config, const Options& options) {
  const Path root = options.state_dir.empty() ? Path(config.data_dir) / "import" : Path(options.state_dir);
  return root / absl::StrCat(absl::Hex(StableHash(options.url, StableHash(options.source)), absl::kZeroPad16));
}

}  // namespace

Run::Run(const config::Config& config, const Options& chosen, post::Poster::Options destination, const Notify& print,
         Summary& counts)
    : options(chosen),
      summary(counts),
      progress(counts),
      notify([this, &print](std::string_view message) {
        progress.Clear();
        print(message);
      }),
      sender(std::move(destination), config.access, chosen.follow, notify, counts),
      memory(MemoryFolder(config, chosen), notify),
      limits_(config.access.limits) {}

absl::StatusOr<const Format*> Run::FormatOf(const std::string& path) {
  const std::string name = options.format.empty() ? FormatByName(path) : options.format;
  if (!formats_.contains(name)) {
    ASSIGN_OR_RETURN(Format format, MakeFormat(name));
    formats_.emplace(name, std::move(format));
  }
  return &formats_.at(name);
}

absl::StatusOr<Format> Run::MakeFormat(const std::string& name) const {
  ASSIGN_OR_RETURN(Mapping mapping, Mapping::Make(options));
  const std::string word = absl::AsciiStrToLower(name);
  if (word == "csv" || word == "tsv") return CsvFormat(std::move(mapping), options, notify);
  if (word == "jsonl" || word == "ndjson" || word == "json") return JsonLinesFormat(std::move(mapping), limits_);
  return LogFormat(name.contains('$') ? name : word, std::move(mapping), notify);
}

absl::Status Run::Commit() {
  RETURN_IF_ERROR(sender.Flush());
  memory.Save();
  return absl::OkStatus();
}

}  // namespace oncelog::importer
