// A run's sorted keys on disk, in checksummed pages.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "dedup/format.h"
#include "dedup/key_order.h"

namespace oncelog::dedup {

constexpr std::size_t kPageBytes = 4096;
constexpr std::size_t kPageKeys = kPageBytes / sizeof(Key);

// What memory keeps of a page.
struct Fence {
  Key first;
  std::uint64_t checksum = 0;
};

// Thread-safe. Every read checks its pages, and gives DataLoss for a damaged one.
class KeyFile {
 public:
  static absl::StatusOr<KeyFile> Open(FileSystem& files, const Path& path, std::uint64_t count,
                                      std::uint64_t fences_checksum);
  static std::uint64_t FenceBytes(std::uint64_t count);
  static std::uint64_t FileBytes(std::uint64_t count);

  // Reads one page at most.
  absl::StatusOr<bool> Contains(Key key) const;
  // Reads the pages from `first_page` on that fit `buffer`, a whole number of pages. Empty past the end.
  absl::StatusOr<std::span<const Key>> ReadPages(std::uint64_t first_page, std::span<Key> buffer) const;
  std::uint64_t count() const { return count_; }

 private:
  KeyFile(std::unique_ptr<File> file, Path path, std::uint64_t count, std::vector<Fence> fences)
      : file_(std::move(file)), path_(std::move(path)), count_(count), fences_(std::move(fences)) {}

  std::unique_ptr<File> file_;
  Path path_;
  std::uint64_t count_;
  std::vector<Fence> fences_;
};

class KeyFileWriter {
 public:
  static absl::StatusOr<KeyFileWriter> Create(FileSystem& files, const Path& path, std::uint64_t count);

  // Keys must come in order.
  absl::Status Add(std::span<const Key> keys);
  // Syncs the file and returns the checksum of its fences.
  absl::StatusOr<std::uint64_t> Finish();

 private:
  explicit KeyFileWriter(OutputFile file) : file_(std::move(file)) {}
  absl::Status WritePending();

  OutputFile file_;
  std::vector<Key> pending_;
  std::vector<Fence> fences_;
};

}  // namespace oncelog::dedup
