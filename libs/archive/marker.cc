#include "archive/marker.h"

#include <google/protobuf/json/json.h>

#include "absl/strings/str_cat.h"
#include "archive/layout.h"

namespace oncelog::archive {

absl::StatusOr<std::optional<v1::ArchiveMarker>> ReadMarker(Store& store, const std::string& name) {
  const absl::StatusOr<std::string> text = store.Get(name, Store::kWhole);
  if (absl::IsNotFound(text.status())) return std::nullopt;
  RETURN_IF_ERROR(text.status());
  v1::ArchiveMarker marker;
  const absl::Status parsed =
      google::protobuf::json::JsonStringToMessage(*text, &marker, {.ignore_unknown_fields = true});
  if (parsed.ok() && marker.version() == kFormatVersion) return marker;
  return absl::FailedPreconditionError(
      absl::StrCat(store.location(), name, " is damaged, or not of oncelog's archive format ", kFormatVersion));
}

absl::StatusOr<v1::ArchiveMarker> ReadTableMarker(Store& store) {
  ASSIGN_OR_RETURN(const auto marker, ReadMarker(store, kMarkerFile));
  if (marker) return *marker;
  return absl::NotFoundError(absl::StrCat("there is no archive at ", store.location(), ": it has no ", kMarkerFile));
}

absl::Status WriteMarker(Store& store, const std::string& name, v1::ArchiveMarker marker, const std::string& drafts) {
  marker.set_version(kFormatVersion);
  std::string text;
  RETURN_IF_ERROR(google::protobuf::json::MessageToJsonString(marker, &text));
  return store.Replace(name, text + "\n", drafts);
}

}  // namespace oncelog::archive
