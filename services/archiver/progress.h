#pragma once

#include <optional>

#include "archive/marker.h"

namespace oncelog::archiver {

// Keeps one task's file in the archive, which claims the place and gives the task's watermark. Task 0 also keeps the
// table's marker, with the least of those watermarks.
class Progress {
 public:
  Progress(archive::Store& store, int task, int tasks, std::string drafts)
      : store_(store), task_(task), tasks_(tasks), drafts_(std::move(drafts)) {}

  // Whether the place holds this task's table, as `own` describes it, or none yet.
  //   FailedPrecondition: it holds another.
  //   DataLoss, unless `accept_gap`: it lacks what the task has written, or has more.
  absl::Status Check(const v1::ArchiveMarker& own, bool accept_gap);
  // Call it right after Check, once everything that `own` speaks of is published.
  absl::Status Report(const v1::ArchiveMarker& own);

 private:
  absl::Status ReportTable(const v1::ArchiveMarker& own);

  archive::Store& store_;
  const int task_;
  const int tasks_;
  const std::string drafts_;
  // As Check found them.
  std::optional<v1::ArchiveMarker> stored_;
  std::optional<v1::ArchiveMarker> table_;
};

}  // namespace oncelog::archiver
