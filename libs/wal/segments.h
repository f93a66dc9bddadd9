#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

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
  bool kept = false;        // Shipped, and there only for followers.
};

// The shipper sees only what is not shipped, and answers for damage. A follower also sees the kept segments.
enum class Reader : std::uint8_t { kShipper, kFollower };

// The list of a disk log's files, shared by its writer and its cursors. Thread-safe.
class Segments {
 public:
  Segments(FileSystem& files, Path folder, std::uint64_t kept_bytes_max)
      : files_(files), folder_(std::move(folder)), kept_bytes_max_(kept_bytes_max) {}

  absl::Status Load();
  const Path& folder() const { return folder_; }
  Path PathOf(const Segment& segment) const;

  // Makes a new last segment, with its name already durable.
  absl::StatusOr<std::shared_ptr<File>> Add(std::uint64_t id);
  void GrowLast(std::uint64_t bytes);
  void CloseLast();

  absl::StatusOr<std::shared_ptr<File>> Open(Reader reader, const Segment& segment) const;
  std::optional<Segment> Find(Reader reader, std::uint64_t id) const;
  // The first segment with something to read at or after this place, waiting up to `wait` for one.
  std::optional<Segment> NextReadable(Reader reader, std::uint64_t number, std::uint64_t offset, Duration wait) const;
  // The start of each segment that has records, oldest first.
  std::vector<Position> Starts() const;
  // Past the last durable record.
  Position End() const;
  // The newest segment that has been removed. Its number is 0 if there is none, and its id if an earlier run did it.
  Segment LastRemoved() const;

  absl::Status Release(Position shipped);
  // Removes the oldest kept segments until at most `bytes` are kept.
  absl::Status KeepAtMost(std::uint64_t bytes);
  std::uint64_t unshipped_bytes() const { return unshipped_bytes_; }
  std::uint64_t kept_bytes() const { return kept_bytes_; }

 private:
  absl::Status Order();
  // These need `freeing_` held.
  absl::Status Keep(Segment segment);
  absl::Status RemoveThrough(std::uint64_t number);

  FileSystem& files_;
  const Path folder_;
  const std::uint64_t kept_bytes_max_;
  std::mutex freeing_;  // Taken before `mutex_`.
  mutable std::mutex mutex_;
  mutable std::condition_variable grown_;
  std::deque<Segment> list_;  // The kept ones come first.
  Segment last_removed_;
  std::shared_ptr<File> open_file_;  // Of the last segment, while that is open.
  std::uint64_t last_number_ = 0;
  std::atomic<std::uint64_t> unshipped_bytes_ = 0;
  std::atomic<std::uint64_t> kept_bytes_ = 0;
};

}  // namespace oncelog::wal
