#pragma once

#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "base/bytes.h"
#include "wal/segments.h"

namespace oncelog::wal {

constexpr std::uint64_t kReadBytes = 512 * kKiB;

// Reads a disk log's durable records in order, stepping over torn tails and damage. For one thread.
class Cursor {
 public:
  Cursor(FileSystem& files, const Segments& segments, Reader reader, Position from);

  // Waits up to `wait`, and returns the payloads of up to kReadBytes of records, or of one larger, valid until the next
  // call.
  absl::StatusOr<std::span<const std::string_view>> Next(Duration wait);

  // Past all that Next has returned.
  Position position() const { return at_; }
  // The offset past each of the payloads that Next has just returned, in the segment of position().
  std::span<const std::uint64_t> ends() const { return ends_; }
  bool AtEnd() const { return !segments_.NextReadable(reader_, number_, at_.offset, 0us); }
  // Bytes that had been synced and no longer pass their checksum. Each run of them is copied to `damaged/`.
  std::uint64_t damaged_bytes() const { return damaged_bytes_; }
  // For a follower: whether it has passed records that are removed or damaged since the last call.
  bool TakeSkipped() { return std::exchange(skipped_, false); }

 private:
  void MovePast(const Segment& removed);
  absl::StatusOr<std::string_view> Load(std::uint64_t bytes);
  absl::Status StepOverBadBytes(const Segment& segment);

  FileSystem& files_;
  const Segments& segments_;
  const Reader reader_;
  Position at_;
  std::uint64_t number_ = 0;
  std::shared_ptr<File> file_;
  std::string buffer_;
  std::vector<std::string_view> payloads_;
  std::vector<std::uint64_t> ends_;
  bool skipped_ = false;
  std::uint64_t damaged_bytes_ = 0;
};

}  // namespace oncelog::wal
