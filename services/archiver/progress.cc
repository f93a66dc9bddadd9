#include "archiver/progress.h"

#include "absl/strings/str_cat.h"
#include "archive/layout.h"

namespace oncelog::archiver {
namespace {

std::string TaskFile(int task) { return absl::StrCat(archive::kOwnFolder, "/task-", task, ".json"); }

}  // namespace

absl::Status Progress::Check(const v1::ArchiveMarker& own, bool accept_gap) {
  ASSIGN_OR_RETURN(stored_, archive::ReadMarker(store_, TaskFile(task_)));
  ASSIGN_OR_RETURN(table_, archive::ReadMarker(store_, archive::kMarkerFile));
  const std::string& place = store_.location();
  if (table_ && table_->time_zone() != own.time_zone()) {
    return absl::FailedPreconditionError(absl::StrCat(place, " is partitioned in the zone ", table_->time_zone(),
                                                      "; set archive.time_zone to that, or choose a new archive.uri"));
  }
  if (stored_ && stored_->life() != own.life()) {
    return absl::FailedPreconditionError(absl::StrCat(
        place, " holds flow ", stored_->flow(), " of another install, or of this one before it started afresh, ",
        "so events could show twice; choose a new archive.uri, or delete ", place, archive::kOwnFolder,
        " to add to it anyway"));
  }
  if (accept_gap) return absl::OkStatus();
  if (!stored_ && own.batches() > 0) {
    return absl::DataLossError(absl::StrCat(place, " lacks what this task has archived: the archive has moved, ",
                                            "is not mounted, or is not shared by all copies"));
  }
  if (stored_ && stored_->batches() > own.batches()) {
    return absl::DataLossError(absl::StrCat(place, " is ahead of this task: another copy has taken over, or the log ",
                                            "was restored from a backup and events would show twice"));
  }
  return absl::OkStatus();
}

absl::Status Progress::Report(const v1::ArchiveMarker& own) {
  if (!stored_ || stored_->watermark() != own.watermark() || stored_->batches() != own.batches()) {
    RETURN_IF_ERROR(archive::WriteMarker(store_, TaskFile(task_), own, drafts_));
  }
  return task_ == 0 ? ReportTable(own) : absl::OkStatus();
}

absl::Status Progress::ReportTable(const v1::ArchiveMarker& own) {
  std::optional<WallTime> least = ParseRfc3339(own.watermark());
  for (int task = 1; task < tasks_ && least; ++task) {
    ASSIGN_OR_RETURN(const auto other, archive::ReadMarker(store_, TaskFile(task)));
    least = std::min(least, other ? ParseRfc3339(other->watermark()) : std::nullopt);
  }
  v1::ArchiveMarker marker;
  marker.set_flow(own.flow());
  marker.set_time_zone(own.time_zone());
  if (least) marker.set_watermark(FormatTime(*least));
  if (table_ && table_->watermark() == marker.watermark()) return absl::OkStatus();
  return archive::WriteMarker(store_, archive::kMarkerFile, marker, drafts_);
}

}  // namespace oncelog::archiver
