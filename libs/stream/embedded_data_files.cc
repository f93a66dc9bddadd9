#include "stream/embedded_data_files.h"

#include <algorithm>
#include <ranges>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"

namespace oncelog::stream::embedded {
namespace {

constexpr std::string_view kDataExtension = ".data";
constexpr std::uint64_t kDataFileBytes = 256 * kMiB;
constexpr std::size_t kWriteBufferBytes = 2 * kMiB;

}  // namespace

Path DataFiles::PathOf(std::uint64_t id) const {
  return folder_ / absl::StrCat(absl::Hex(id, absl::kZeroPad16), kDataExtension);
}

absl::Status DataFiles::RemoveUnused() {
  ASSIGN_OR_RETURN(const std::vector<std::string> names, files_.List(folder_));
  for (const Path name : names) {
    std::uint64_t id = 0;
    if (name.extension() == kDataExtension && absl::SimpleHexAtoi(name.stem().native(), &id) && !in_use_.contains(id)) {
      RETURN_IF_ERROR(files_.Remove(folder_ / name));
    }
  }
  return absl::OkStatus();
}

absl::Status DataFiles::BeginFile() {
  newest_id_ = RandomId();
  newest_bytes_ = 0;
  ASSIGN_OR_RETURN(newest_, files_.CreateDirect(PathOf(newest_id_), kWriteBufferBytes));
  return files_.SyncFolder(folder_);
}

absl::StatusOr<std::vector<Location>> DataFiles::Add(std::span<const Bytes> values) {
  if (!newest_ || newest_bytes_ >= kDataFileBytes) RETURN_IF_ERROR(BeginFile());
  std::vector<Location> locations;
  std::vector<std::string_view> pieces;
  for (const Bytes& value : values) {
    if (newest_bytes_ > UINT32_MAX) return absl::ResourceExhaustedError("embedded log: a commit is too large");
    const Location& location = locations.emplace_back(newest_id_, newest_bytes_, value->size(), StableHash(*value));
    recent_.Put({location.file, location.offset}, value, value->capacity());
    pieces.emplace_back(*value);
    newest_bytes_ += value->size();
    changes_[newest_id_] = in_use_[newest_id_] += value->size();
  }
  RETURN_IF_ERROR(newest_->Append(pieces));
  RETURN_IF_ERROR(newest_->Sync());
  return locations;
}

absl::StatusOr<Bytes> DataFiles::Read(const Location& location) const {
  if (Bytes value = recent_.Find({location.file, location.offset})) return value;
  // Through the kernel's cache, as many flows that are behind may read the same pool.
  const absl::StatusOr<std::unique_ptr<File>> file = files_.Open(PathOf(location.file));
  if (absl::IsNotFound(file.status())) return absl::DataLossError(file.status().message());
  std::string value(location.bytes, '\0');
  const absl::Status status = file.ok() ? (*file)->ReadAt(location.offset, value).status() : file.status();
  if (!status.ok()) return absl::UnavailableError(status.message());
  if (StableHash(value) == location.checksum) return Share(std::move(value));
  return absl::DataLossError(absl::StrCat(PathOf(location.file).native(), " is damaged at byte ", location.offset));
}

void DataFiles::Release(const Location& location) {
  changes_[location.file] = in_use_[location.file] -= location.bytes;
  released_[location.file].push_back(location);
}

DataFiles::Garbage DataFiles::TakeGarbage() {
  for (auto& [id, locations] : released_) {
    if (in_use_[id] > 0) continue;
    in_use_.erase(id);
    locations.clear();
    if (id == newest_id_) newest_.reset();
  }
  return std::exchange(released_, {});
}

// Holes, because what is kept for one stalled stage would otherwise hold all that shares its files.
absl::Status DataFiles::Free(Garbage garbage) const {
  absl::Status status;
  for (auto& [id, locations] : garbage) {
    if (locations.empty()) status.Update(files_.RemoveInSteps(PathOf(id)));
    std::ranges::sort(locations, {}, &Location::offset);
    const auto touch = [](const Location& one, const Location& next) { return one.offset + one.bytes == next.offset; };
    for (const auto run : locations | std::views::chunk_by(touch)) {
      files_.Discard(PathOf(id), run.front().offset, std::uint64_t{run.back().offset} + run.back().bytes);
    }
  }
  return status;
}

}  // namespace oncelog::stream::embedded
