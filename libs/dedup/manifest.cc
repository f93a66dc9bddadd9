#include "dedup/manifest.h"

#include "base/bytes.h"

namespace oncelog::dedup {
namespace {

static_assert(sizeof(RunEntry) == 56, "RunEntry is stored as it is; a change needs a new format version");

Path ManifestPath(const Path& folder) { return folder / "manifest"; }

std::string ManifestHeader() { return Header("ONCEMANI", 16); }

absl::StatusOr<Manifest> Parse(std::string_view bytes, const Path& path) {
  const std::string expected_header = ManifestHeader();
  std::string_view header;
  if (!TakeBytes(bytes, expected_header.size(), header) || header != expected_header) {
    return Damaged(path, "its header is wrong, or of another version");
  }
  std::uint64_t checksum = 0;
  if (!TakeFixed(bytes, checksum) || checksum != StableHash(bytes)) return Damaged(path, "it fails its checksum");
  Manifest manifest;
  const bool has_head = TakeFixed(bytes, manifest.identity) && TakeFixed(bytes, manifest.flushed_through);
  for (RunEntry run; TakeFixed(bytes, run);) manifest.runs.push_back(run);
  if (!has_head || !bytes.empty()) return Damaged(path, "its length is wrong");
  return manifest;
}

}  // namespace

absl::StatusOr<std::optional<Manifest>> ReadManifest(FileSystem& files, const Path& folder) {
  // Otherwise a power cut could bring back an older manifest, after the runs that only it lists were removed.
  RETURN_IF_ERROR(files.SyncFolder(folder));
  const auto bytes = files.ReadWhole(ManifestPath(folder));
  if (absl::IsNotFound(bytes.status())) return std::nullopt;
  RETURN_IF_ERROR(bytes.status());
  return Parse(*bytes, ManifestPath(folder));
}

absl::Status WriteManifest(FileSystem& files, const Path& folder, const Manifest& manifest) {
  std::string body;
  AppendFixed(body, manifest.identity);
  AppendFixed(body, manifest.flushed_through);
  for (const RunEntry& run : manifest.runs) AppendFixed(body, run);
  std::string bytes = ManifestHeader();
  AppendFixed(bytes, StableHash(body));
  RETURN_IF_ERROR(files.SyncFolder(folder));
  return files.ReplaceDurably(ManifestPath(folder), bytes + body);
}

absl::Status RemoveManifest(FileSystem& files, const Path& folder) {
  const absl::Status removed = files.Remove(ManifestPath(folder));
  if (!absl::IsNotFound(removed)) RETURN_IF_ERROR(removed);
  return files.SyncFolder(folder);
}

}  // namespace oncelog::dedup
