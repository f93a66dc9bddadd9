#include "archive/reader.h"

#include "absl/strings/str_cat.h"
#include "archive/layout.h"
#include "archive/marker.h"
#include "archive/parquet_file.h"
#include "archive/row_codec.h"

namespace oncelog::archive {

absl::Status Read(const config::Archive& settings, WallTime from, WallTime to,
                  const std::function<absl::Status(std::string_view record)>& visit) {
  ASSIGN_OR_RETURN(const auto store, OpenStore(settings.uri, settings.s3));
  ASSIGN_OR_RETURN(const v1::ArchiveMarker marker, ReadTableMarker(*store));
  ASSIGN_OR_RETURN(const absl::TimeZone zone, LoadZone(marker.time_zone()));
  RowCodec codec;
  const auto visit_row = [&](const Row& row) {
    const WallTime time = TimeIn(row[kTimestamp]);
    const auto record = time >= from && time < to ? codec.ToRecord(row) : std::nullopt;
    return record ? visit(*record) : absl::OkStatus();
  };
  return ForEachPartition(*store, zone, from, to, [&](const std::string& folder) -> absl::Status {
    ASSIGN_OR_RETURN(const std::vector<std::string> names, ListDataFiles(*store, folder));
    for (const std::string& name : names)
      RETURN_IF_ERROR(ReadParquet(*store, absl::StrCat(folder, "/", name), visit_row));
    return absl::OkStatus();
  });
}

}  // namespace oncelog::archive
