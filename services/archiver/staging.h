#pragma once

#include <functional>

#include "archive/layout.h"
#include "archive/marker.h"

namespace oncelog::archiver {

// Files and queue positions cannot commit together. So a task writes its files here, where no reader looks, commits
// their names with its positions, and only then moves them into the table. A fenced owner's commit fails, so its files
// never show; and a committed file has one name in the table, whoever moves it and however often they try.
class Staging {
 public:
  Staging(archive::Store& store, int task);

  const std::string& folder() const { return folder_; }

  // Writes the file of one hour, and enters it in `batch`. Sync the store before committing that.
  absl::Status Add(v1::ArchiveBatch& batch, absl::CivilHour hour, std::string_view file);
  // Moves a committed batch into the table, or what is left of it. `on_file` is told of each file, with NotFound for
  // one that is in neither place, and its error ends the work.
  absl::Status Publish(const v1::ArchiveBatch& batch,
                       const std::function<absl::Status(absl::CivilHour, const absl::Status&)>& on_file);
  // Removes what earlier owners have left. The caller has made the commit `commit`, and published all up to it.
  absl::Status Sweep(std::uint64_t commit);

 private:
  std::string StagedName(const v1::ArchiveBatch& batch, int hour) const;

  archive::Store& store_;
  const int task_;
  const std::string folder_;
};

}  // namespace oncelog::archiver
