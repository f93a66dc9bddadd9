#include "importer/follow.h"

#include <algorithm>
#include <map>
#include <thread>

#include "absl/strings/str_cat.h"
#include "importer/file_import.h"
#include "importer/paths.h"

namespace oncelog::importer {
namespace {

constexpr Duration kRoundPause = 200ms;
// A writer may hold on to a file for a while after it has been rotated away.
constexpr Duration kAtRestAfter = 5min;
constexpr std::size_t kOpenAtRestMax = 64;

// Only tells which names lead to an open file. What has been sent is judged by content.
using Inode = std::pair<dev_t, ino_t>;
using Version = std::pair<off_t, WallTime>;

Inode InodeOf(const struct stat& facts) { return {facts.st_dev, facts.st_ino}; }
Version VersionOf(const struct stat& facts) { return {facts.st_size, ModifiedAt(facts)}; }

class Follower {
 public:
  Follower(Run& run, const std::function<bool()>& stopped) : run_(run), stopped_(stopped) {}

  absl::Status Round() {
    for (auto& [inode, watch] : watches_) watch.listed = false;
    for (const Listed& listed : List()) RETURN_IF_ERROR(Visit(listed));
    for (auto& [inode, watch] : watches_) {
      if (!watch.listed && watch.file) RETURN_IF_ERROR(Tolerate(Read(watch), watch));
    }
    std::erase_if(watches_, [](const auto& entry) { return !entry.second.listed && !entry.second.file; });
    RETURN_IF_ERROR(run_.Commit());
    if (std::exchange(starting_, false)) {
      run_.memory.Expire();
      if (watches_.empty()) run_.notify("no such file yet; waiting for one");
    }
    run_.progress.Show(0, 0);
    return absl::OkStatus();
  }

 private:
  struct Listed {
    std::string path;
    struct stat facts;
    bool named;  // By the user, and not just found beside such a file.
  };

  struct Watch {
    std::unique_ptr<FileImport> file;  // Null while it is closed.
    std::optional<Version> closed_as;
    std::string trouble;  // The last that was told.
    SteadyTime listed_at;
    bool listed = false;
    bool named = false;
  };

  // The oldest first.
  std::vector<Listed> List() const {
    std::vector<std::string> named = run_.options.paths;
    std::vector<std::string> left_out;
    for (const std::string& pattern : run_.options.paths) {
      std::ranges::copy(Expand(pattern, left_out), std::back_inserter(named));
    }
    std::vector<Listed> found;
    const auto add = [&](const std::string& path, bool is_named) {
      struct stat facts{};
      if (stat(path.c_str(), &facts) == 0 && S_ISREG(facts.st_mode)) found.push_back({path, facts, is_named});
    };
    for (const std::string& path : named) add(path, true);
    for (const std::string& path : RotatedFrom(named)) add(path, false);
    std::ranges::sort(found, {}, [](const Listed& listed) { return ModifiedAt(listed.facts); });
    return found;
  }

  absl::Status Visit(const Listed& listed) {
    Watch& watch = watches_[InodeOf(listed.facts)];
    if (std::exchange(watch.listed, true) || stopped_()) return absl::OkStatus();
    watch.named = listed.named;
    watch.listed_at = Clock::System().Steady();
    if (!watch.file && watch.closed_as != VersionOf(listed.facts)) {
      // Once the format is known to be right, junk at the top of a new file is only junk.
      const bool check_format = starting_ || !listed.named || !run_.has_read_a_record;
      absl::StatusOr<std::unique_ptr<FileImport>> file = FileImport::Open(listed.path, run_, check_format);
      if (!file.ok()) return Tolerate(file.status(), watch);
      if (InodeOf((*file)->input().Stat()) != InodeOf(listed.facts)) return absl::OkStatus();  // Rotated just now.
      watch.file = *std::move(file);
    }
    if (!watch.file) return absl::OkStatus();
    watch.file->Rename(listed.path);
    return Tolerate(Read(watch), watch);
  }

  absl::Status Read(Watch& watch) {
    const struct stat facts = watch.file->input().Stat();
    absl::StatusOr<bool> caught_up = CatchUp(*watch.file, facts.st_size);
    if (caught_up.ok() && (!*caught_up || !CanClose(watch))) return absl::OkStatus();
    absl::Status status = caught_up.status();
    // A half line in a file that is still there may yet be finished.
    if (status.ok() && (watch.file->input().is_gzip() || !watch.listed)) status = watch.file->Finish();
    watch.file.reset();
    watch.closed_as = VersionOf(facts);
    if (!absl::IsAborted(status)) return status;
    watch.closed_as.reset();  // It has new content, which the next round reads from its start.
    return absl::OkStatus();
  }

  // False if it stopped short of the end. It goes no further than `size`, so that the other files get their turn.
  absl::StatusOr<bool> CatchUp(FileImport& file, std::uint64_t size) {
    for (bool more = true; more;) {
      if (stopped_() || !run_.sender.status().ok()) return false;
      ASSIGN_OR_RETURN(more, file.Pump());
      if (more && file.input().offset() > size) return false;
      run_.progress.Show(0, 0);
    }
    if (starting_) RETURN_IF_ERROR(file.CheckFormat());
    return true;
  }

  bool CanClose(const Watch& watch) const {
    const Input& input = watch.file->input();
    if (input.is_gzip() && !input.within_gzip()) return true;
    if (input.Age() < kAtRestAfter) return false;
    if (!watch.listed) return Clock::System().Steady() - watch.listed_at > kAtRestAfter;
    const auto is_open = [](const auto& entry) { return entry.second.file != nullptr; };
    return !watch.named || input.is_gzip() ||
           std::cmp_greater(std::ranges::count_if(watches_, is_open), kOpenAtRestMax);
  }

  // A file's trouble stops the command only if the user named the file, and all may be due to a wrong option.
  absl::Status Tolerate(const absl::Status& status, Watch& watch) const {
    const bool is_early = starting_ || (absl::IsInvalidArgument(status) && !run_.has_read_a_record);
    if (status.ok() || (is_early && watch.named)) return status;
    if (std::exchange(watch.trouble, std::string(status.message())) != status.message()) {
      run_.notify(absl::StrCat("passing over ", status.message()));
    }
    return absl::OkStatus();
  }

  Run& run_;
  const std::function<bool()>& stopped_;
  std::map<Inode, Watch> watches_;
  bool starting_ = true;
};

}  // namespace

absl::Status Follow(Run& run, const std::function<bool()>& stopped) {
  Follower follower(run, stopped);
  while (!stopped()) {
    RETURN_IF_ERROR(follower.Round());
    std::this_thread::sleep_for(kRoundPause);
  }
  return absl::OkStatus();
}

}  // namespace oncelog::importer
