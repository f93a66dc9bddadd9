#include "stream/embedded_data_files.h"

#include <algorithm>
#include <ranges>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "base/bytes.h"

namespace oncelog::stream::embedded {
namespace {

constexpr std::string_view kDataExtension = ".data";
constexpr std::uint64_t kDataFileBytes = 256 * kMiB;
constexpr std::size_t kRecentBytes = 16 * kMiB;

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

void DataFiles::SetNewest(Newest newest) {
  const std::scoped_lock lock(mutex_);
  std::swap(newest_, newest);
}

absl::Status DataFiles::BeginFile() {
  const std::uint64_t id = RandomId();
  ASSIGN_OR_RETURN(auto file, files_.CreateDirect(PathOf(id), kRecentBytes));
  RETURN_IF_ERROR(files_.SyncFolder(folder_));
  SetNewest({.id = id, .file = std::move(file)});
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Location>> DataFiles::Add(std::span<const std::string_view> values) {
  if (!newest_.file || newest_.bytes >= kDataFileBytes) RETURN_IF_ERROR(BeginFile());
  Newest grown = newest_;
  std::vector<Location> locations;
  for (const std::string_view value : values) {
    if (grown.bytes > UINT32_MAX) return absl::ResourceExhaustedError("embedded log: a commit is too large");
    locations.push_back({.file = grown.id,
                         .offset = static_cast<std::uint32_t>(grown.bytes),
                         .bytes = static_cast<std::uint32_t>(value.size()),
                         .checksum = StableHash(value)});
    grown.bytes += value.size();
  }
  RETURN_IF_ERROR(grown.file->Append(values));
  RETURN_IF_ERROR(grown.file->Sync());
  changes_[grown.id] = in_use_[grown.id] += grown.bytes - newest_.bytes;
  SetNewest(std::move(grown));
  return locations;
}

// Those who are far behind share the kernel's cache, as many flows may read the same pool.
absl::StatusOr<std::shared_ptr<File>> DataFiles::FileOf(const Location& location) const {
  {
    const std::scoped_lock lock(mutex_);
    if (location.file == newest_.id && location.offset + kRecentBytes > newest_.bytes) return newest_.file;
  }
  absl::StatusOr<std::unique_ptr<File>> file = files_.Open(PathOf(location.file));
  if (absl::IsNotFound(file.status())) return absl::DataLossError(file.status().message());
  return file;
}

absl::StatusOr<std::string> DataFiles::Read(const Location& location) const {
  ASSIGN_OR_RETURN(const std::shared_ptr<File> file, FileOf(location));
  absl::StatusOr<std::size_t> count;
  std::string value;
  value.resize_and_overwrite(location.bytes, [&](char* bytes, std::size_t) {
    count = file->ReadAt(location.offset, {bytes, location.bytes});
    return count.value_or(0);
  });
  if (!count.ok()) return absl::UnavailableError(count.status().message());
  if (StableHash(value) == location.checksum) return value;
  return absl::DataLossError(absl::StrCat(PathOf(location.file).native(), " is damaged at byte ", location.offset));
}

void DataFiles::Release(const Location& location) {
  changes_[location.file] = in_use_[location.file] -= location.bytes;
  released_[location.file].push_back(location);
}

// Holes, because what is kept for one stalled stage would otherwise hold all that shares its files.
absl::Status DataFiles::Free() {
  absl::Status status;
  for (auto& [id, locations] : std::exchange(released_, {})) {
    if (in_use_[id] == 0) {
      in_use_.erase(id);
      if (id == newest_.id) SetNewest({});
      status.Update(files_.Remove(PathOf(id)));
      continue;
    }
    std::ranges::sort(locations, {}, &Location::offset);
    const auto touch = [](const Location& one, const Location& next) { return one.offset + one.bytes == next.offset; };
    for (const auto run : locations | std::views::chunk_by(touch)) {
      files_.Discard(PathOf(id), run.front().offset, std::uint64_t{run.back().offset} + run.back().bytes);
    }
  }
  return status;
}

}  // namespace oncelog::stream::embedded
