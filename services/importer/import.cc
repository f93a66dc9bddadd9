#include "importer/import.h"

#include <algorithm>
#include <thread>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "importer/file_import.h"
#include "importer/follow.h"
#include "importer/paths.h"
#include "post/access.h"

namespace oncelog::importer {
namespace {

// A last line without an ending is taken to be whole once the file has been left alone for this long.
constexpr Duration kSettleTime = 1s;
constexpr Duration kPipeCommitEvery = 1s;

absl::StatusOr<std::string> WriteKeyOf(const config::Config& config, const Options& options) {
  if (!options.write_key.empty()) return options.write_key;
  const auto source = std::ranges::find(config.sources, options.source, &config::Source::name);
  if (source == config.sources.end()) {
    const auto name = [](std::string* out, const config::Source& known) { *out += known.name; };
    return absl::NotFoundError(
        absl::StrCat("unknown source \"", options.source, "\"; the configuration has ",
                     config.sources.empty() ? "none" : absl::StrJoin(config.sources, ", ", name)));
  }
  if (source->write_keys.empty())
    return absl::FailedPreconditionError("the source " + source->name + " has no write key");
  return source->write_keys.front();
}

// Imports files as they are now.
class SinglePass {
 public:
  SinglePass(Run& run, const std::function<bool()>& stopped) : run_(run), stopped_(stopped) {}

  absl::Status ImportAll() {
    ASSIGN_OR_RETURN(const std::vector<std::string> paths, List());
    for (const std::string& path : paths) total_bytes_ += SizeOf(path);
    for (const std::string& path : paths) {
      const absl::Status status = ImportOne(path);
      RETURN_IF_ERROR(run_.Commit());
      RETURN_IF_ERROR(status);
      done_bytes_ += SizeOf(path);
    }
    run_.memory.Expire();
    return absl::OkStatus();
  }

 private:
  static std::uint64_t SizeOf(const std::string& path) {
    std::error_code error;
    const std::uint64_t size = std::filesystem::file_size(path, error);
    return error ? 0 : size;
  }

  absl::StatusOr<std::vector<std::string>> List() const {
    std::vector<std::string> paths;
    for (const std::string& pattern : run_.options.paths) {
      std::vector<std::string> left_out;
      const std::vector<std::string> found = Expand(pattern, left_out);
      if (!left_out.empty()) run_.notify("left out, by name: " + absl::StrJoin(left_out, ", "));
      if (found.empty()) return absl::NotFoundError(pattern + ": no such file, or none that can be imported");
      paths.insert(paths.end(), found.begin(), found.end());
    }
    return paths;
  }

  absl::Status ImportOne(const std::string& path) {
    ASSIGN_OR_RETURN(const std::unique_ptr<FileImport> file, FileImport::Open(path, run_, /*check_format=*/true));
    RETURN_IF_ERROR(Drain(*file));
    const Input& input = file->input();
    const auto is_being_written = [&] {
      return !input.is_gzip() && input.within_line() && std::chrono::abs(input.Age()) < kSettleTime;
    };
    if (is_being_written()) {
      std::this_thread::sleep_for(kSettleTime);
      RETURN_IF_ERROR(Drain(*file));
    }
    if (!is_being_written()) return file->Finish();
    run_.notify(path + ": its last line is still being written, and is left for a later import");
    return file->CheckFormat();
  }

  absl::Status Drain(FileImport& file) {
    SteadyTime commit_at = Clock::System().Steady() + kPipeCommitEvery;
    while (!stopped_()) {
      ASSIGN_OR_RETURN(const bool more, file.Pump());
      RETURN_IF_ERROR(run_.sender.status());
      run_.progress.Show(done_bytes_ + file.input().offset(), total_bytes_);
      if (!more && (!file.input().is_pipe() || file.input().pipe_closed())) return absl::OkStatus();
      if (file.input().is_pipe() && Clock::System().Steady() >= commit_at) {
        RETURN_IF_ERROR(run_.Commit());
        commit_at = Clock::System().Steady() + kPipeCommitEvery;
      }
    }
    return absl::CancelledError("stopped");
  }

  Run& run_;
  const std::function<bool()>& stopped_;
  std::uint64_t total_bytes_ = 0;
  std::uint64_t done_bytes_ = 0;
};

bool IsPipe(const std::string& path) {
  std::error_code error;
  return path == "-" || std::filesystem::is_other(path, error);
}

}  // namespace

absl::Status Import(const config::Config& config, const Options& options, const Notify& notify,
                    const std::function<bool()>& stopped, Summary& summary) {
  ASSIGN_OR_RETURN(post::Poster::Options destination, post::ToAccess(config, options.url, options.ca_file));
  ASSIGN_OR_RETURN(destination.write_key, WriteKeyOf(config, options));
  destination.user_agent = "oncelog-import/" ONCELOG_VERSION;
  destination.timeout = options.timeout;
  destination.cancelled = stopped;
  Run run(config, options, std::move(destination), notify, summary);
  // A mistake in the options shows at once, also where there is no file yet.
  if (!options.format.empty()) RETURN_IF_ERROR(run.FormatOf("").status());
  if (!options.follow) return SinglePass(run, stopped).ImportAll();

  const bool has_pipe = std::ranges::any_of(options.paths, IsPipe);
  if (has_pipe && options.paths.size() > 1)
    return absl::InvalidArgumentError("--follow takes files, or one pipe alone");
  const absl::Status status = has_pipe ? SinglePass(run, stopped).ImportAll() : Follow(run, stopped);
  return absl::IsCancelled(status) ? absl::OkStatus() : status;
}

}  // namespace oncelog::importer
