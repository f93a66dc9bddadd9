#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>

#include "base/clock.h"
#include "base/file_system.h"
#include "wal/record.h"

namespace oncelog::wal {

struct Segment {
  std::uint64_t number = 0;  // Its place in the folder's order.
  std::uint64_t id = 0;
  std::uint64_t bytes = 0;  // How much may be read.
  bool open = false;        // It may still grow.
  bool inherited = false;   // From an earlier run, so that its tail may be torn.
};

// The list of a disk log's files, shared by its writer and its cursors. Thread-safe.
class Segments {
 public:
  Segments(FileSystem& files, Path folder) : files_(files), folder_(std::move(folder)) {}

  absl::Status Load();
  const Path& folder() const { return folder_; }
  Path PathOf(const Segment& segment) const;

  // Makes a new last segment, with its name already durable.
  absl::StatusOr<std::unique_ptr<File>> Add(std::uint64_t id);
  void GrowLast(std::uint64_t bytes);
  void CloseLast();

  std::optional<Segment> Find(std::uint64_t id) const;
  // The first segment with something to read at or after this place, waiting up to `wait` for one.
  std::optional<Segment> NextReadable(std::uint64_t number, std::uint64_t offset, Duration wait) const;

  absl::Status Release(Position shipped);
  std::uint64_t unshipped_bytes() const { return unshipped_bytes_; }

 private:
  FileSystem& files_;
  const Path folder_;
  mutable std::mutex mutex_;
  mutable std::condition_variable grown_;
  std::deque<Segment> list_;
  std::uint64_t last_number_ = 0;
  std::atomic<std::uint64_t> unshipped_bytes_ = 0;
};

}  // namespace oncelog::wal
