// Where things lie in an archive. Names are relative to its root.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "absl/time/civil_time.h"
#include "absl/time/time.h"
#include "archive/store.h"

namespace oncelog::archive {

constexpr int kFormatVersion = 1;

// Readers of Hive-style tables pass over names that start with an underscore.
inline const std::string kMarkerFile = "_watermark.json";
inline const std::string kOwnFolder = "_oncelog";

absl::StatusOr<absl::TimeZone> LoadZone(const std::string& name);

// The partition of an event at `time`. It stays within the years 1 to 9999, which every reader can parse.
absl::CivilHour HourOf(WallTime time, const absl::TimeZone& zone);
std::string FolderOf(absl::CivilHour hour);

// Visits, in order, the folder of each partition that may hold a time from `from` and before `to`.
absl::Status ForEachPartition(Store& store, const absl::TimeZone& zone, WallTime from, WallTime to,
                              const std::function<absl::Status(const std::string& folder)>& visit);
// The names of a partition's Parquet files, without the folder, in order.
absl::StatusOr<std::vector<std::string>> ListDataFiles(Store& store, const std::string& folder);

// The days that have a folder, in order.
absl::StatusOr<std::vector<absl::CivilDay>> ListDays(Store& store);
std::string FolderOfDay(absl::CivilDay day);

}  // namespace oncelog::archive
