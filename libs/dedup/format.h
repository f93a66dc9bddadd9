// What the store's files have in common. Byte layouts: docs/dedup.md.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "base/file_system.h"

namespace oncelog::dedup {

// The first bytes of every file: `magic` and the format's version, then zeros up to `size`.
std::string Header(std::string_view magic, std::size_t size);

absl::Status Damaged(const Path& path, std::string_view how);

// Opens a file that the manifest lists. DataLoss if it is missing, or has another header or size.
absl::StatusOr<std::unique_ptr<File>> OpenListed(FileSystem& files, const Path& path, std::string_view header,
                                                 std::uint64_t size);

// DataLoss if the file ends before `buffer` is full.
absl::Status ReadExactly(const File& file, const Path& path, std::uint64_t offset, std::span<char> buffer);

template <class T>
std::string_view BytesOfAll(std::span<T> values) {
  return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

template <class T>
std::span<char> BufferOf(std::span<T> values) {
  return {reinterpret_cast<char*>(values.data()), values.size_bytes()};
}

// A new file that is synced as it grows, so that no single sync holds up the disk or a shutdown for long.
class OutputFile {
 public:
  static absl::StatusOr<OutputFile> Create(FileSystem& files, const Path& path, std::string_view header);

  absl::Status Append(std::string_view bytes);
  absl::Status Sync() { return file_->Sync(); }

 private:
  explicit OutputFile(std::unique_ptr<File> file) : file_(std::move(file)) {}

  std::unique_ptr<File> file_;
  std::uint64_t unsynced_bytes_ = 0;
};

}  // namespace oncelog::dedup
