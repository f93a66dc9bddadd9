// The small JSON files that say how far an archive, or one of its tasks, has come.
#pragma once

#include <optional>
#include <string>

#include "archive/store.h"
#include "oncelog/v1/archive.pb.h"  // IWYU pragma: export

namespace oncelog::archive {

// Empty if there is no such file.
absl::StatusOr<std::optional<v1::ArchiveMarker>> ReadMarker(Store& store, const std::string& name);
// That of the whole table. NotFound if the place holds no archive.
absl::StatusOr<v1::ArchiveMarker> ReadTableMarker(Store& store);
// As Store::Replace.
absl::Status WriteMarker(Store& store, const std::string& name, v1::ArchiveMarker marker, const std::string& drafts);

}  // namespace oncelog::archive
