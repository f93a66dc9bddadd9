#include "dedup/key_file.h"

#include <algorithm>
#include <array>

#include "absl/strings/str_cat.h"
#include "base/bytes.h"

namespace oncelog::dedup {
namespace {

constexpr std::size_t kKeysPerWrite = 64 * kPageKeys;

// A whole page, so that a look-up touches one block of the disk.
std::string KeysHeader() { return Header("ONCEKEYS", kPageBytes); }

std::uint64_t PagesFor(std::uint64_t count) { return (count + kPageKeys - 1) / kPageKeys; }

std::span<const Key> PageOf(std::span<const Key> keys, std::size_t page) {
  return keys.subspan(page * kPageKeys, std::min(kPageKeys, keys.size() - page * kPageKeys));
}

}  // namespace

std::uint64_t KeyFile::FenceBytes(std::uint64_t count) { return PagesFor(count) * sizeof(Fence); }

std::uint64_t KeyFile::FileBytes(std::uint64_t count) { return kPageBytes + count * sizeof(Key) + FenceBytes(count); }

absl::StatusOr<KeyFile> KeyFile::Open(FileSystem& files, const Path& path, std::uint64_t count,
                                      std::uint64_t fences_checksum) {
  ASSIGN_OR_RETURN(auto file, OpenListed(files, path, KeysHeader(), FileBytes(count)));
  std::vector<Fence> fences(PagesFor(count));
  RETURN_IF_ERROR(ReadExactly(*file, path, FileBytes(count) - FenceBytes(count), BufferOf(std::span(fences))));
  if (StableHash(BytesOfAll(std::span(fences))) != fences_checksum)
    return Damaged(path, "its fences fail their checksum");
  return KeyFile(std::move(file), path, count, std::move(fences));
}

absl::StatusOr<bool> KeyFile::Contains(Key key) const {
  const auto after = std::ranges::upper_bound(fences_, key, KeyLess(), &Fence::first);
  if (after == fences_.begin()) return false;
  std::array<Key, kPageKeys> buffer;
  ASSIGN_OR_RETURN(const auto page, ReadPages(after - fences_.begin() - 1, buffer));
  return std::ranges::binary_search(page, key, KeyLess());
}

absl::StatusOr<std::span<const Key>> KeyFile::ReadPages(std::uint64_t first_page, std::span<Key> buffer) const {
  if (first_page >= fences_.size()) return std::span<const Key>();
  const std::span keys = buffer.first(std::min<std::uint64_t>(buffer.size(), count_ - first_page * kPageKeys));
  RETURN_IF_ERROR(ReadExactly(*file_, path_, (1 + first_page) * kPageBytes, BufferOf(keys)));
  for (std::size_t page = 0; page < PagesFor(keys.size()); ++page) {
    if (StableHash(BytesOfAll(PageOf(keys, page))) != fences_[first_page + page].checksum) {
      return Damaged(path_, absl::StrCat("page ", first_page + page, " fails its checksum"));
    }
  }
  return keys;
}

absl::StatusOr<KeyFileWriter> KeyFileWriter::Create(FileSystem& files, const Path& path, std::uint64_t count) {
  ASSIGN_OR_RETURN(auto file, OutputFile::Create(files, path, KeysHeader()));
  KeyFileWriter writer(std::move(file));
  writer.pending_.reserve(std::min<std::uint64_t>(count, kKeysPerWrite));
  writer.fences_.reserve(PagesFor(count));
  return writer;
}

absl::Status KeyFileWriter::Add(std::span<const Key> keys) {
  while (!keys.empty()) {
    const std::span taken = keys.first(std::min(keys.size(), kKeysPerWrite - pending_.size()));
    pending_.insert(pending_.end(), taken.begin(), taken.end());
    keys = keys.subspan(taken.size());
    if (pending_.size() == kKeysPerWrite) RETURN_IF_ERROR(WritePending());
  }
  return absl::OkStatus();
}

absl::StatusOr<std::uint64_t> KeyFileWriter::Finish() {
  RETURN_IF_ERROR(WritePending());
  const std::string_view fences = BytesOfAll(std::span(fences_));
  RETURN_IF_ERROR(file_.Append(fences));
  RETURN_IF_ERROR(file_.Sync());
  return StableHash(fences);
}

absl::Status KeyFileWriter::WritePending() {
  for (std::size_t page = 0; page < PagesFor(pending_.size()); ++page) {
    const std::span keys = PageOf(pending_, page);
    fences_.push_back({.first = keys.front(), .checksum = StableHash(BytesOfAll(keys))});
  }
  RETURN_IF_ERROR(file_.Append(BytesOfAll(std::span(pending_))));
  pending_.clear();
  return absl::OkStatus();
}

}  // namespace oncelog::dedup
