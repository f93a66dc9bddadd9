// The disk log of access: events are durable here before they are acknowledged. Bytes and recovery: docs/formats.md.
#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "base/bytes.h"
#include "wal/cursor.h"
#include "wal/segments.h"

namespace oncelog::wal {

struct Options {
  Path folder;
  std::uint64_t unshipped_bytes_max = 10 * kGiB;
  std::uint64_t segment_bytes = 64 * kMiB;
  std::uint64_t kept_bytes_max = 0;  // Of shipped segments, for followers. They go first when the disk is full.
};

// Thread-safe. Appends that arrive during one sync share the next.
class DiskLog {
 public:
  using Done = std::move_only_function<void(absl::Status)>;

  // Locks the folder. Old segments are never written again, so there is nothing to repair.
  //   FailedPrecondition: another process holds the lock.
  static absl::StatusOr<std::unique_ptr<DiskLog>> Open(FileSystem& files, Options options);
  DiskLog(const DiskLog&) = delete;
  DiskLog& operator=(const DiskLog&) = delete;
  // Finishes the appends under way. Cursors must be gone.
  ~DiskLog();

  // Calls `done` once, on the log's thread or at once.
  //   OK: `payload` would survive a power cut, and cursors can see it.
  //   ResourceExhausted: too much is unshipped. Not stored.
  //   Unavailable: a write or sync failed, so it may or may not be stored. Later appends go to a new segment.
  void Append(std::string payload, Done done);

  // Reads on from `from`, or from the oldest segment if the log does not have that one.
  Cursor Read(Position from) { return {files_, segments_, Reader::kShipper, from}; }
  // The same for a reader that nothing waits for, and that sees the kept segments too.
  Cursor Follow(Position from) const { return {files_, segments_, Reader::kFollower, from}; }
  const Segments& segments() const { return segments_; }
  // Everything before `shipped` is safe elsewhere: keeps or frees the segments that lie wholly before it.
  absl::Status Release(Position shipped) { return segments_.Release(shipped); }

  // Random, and kept in the folder: a wiped disk is a new node.
  const std::string& node() const { return node_; }
  std::uint64_t unshipped_bytes() const { return segments_.unshipped_bytes(); }

 private:
  struct Waiting {
    std::string payload;
    Done done;
  };

  DiskLog(FileSystem& files, Options options);
  void KeepWriting(const std::stop_token& stop);
  absl::Status WriteGroup(std::span<const std::string_view> payloads);
  absl::Status WriteOrAbandonSegment(std::span<const std::string_view> payloads);
  absl::Status WriteAndSync(std::span<const std::string_view> payloads);
  void Seal();

  FileSystem& files_;
  const Options options_;
  std::unique_ptr<File> lock_;
  std::string node_;
  Segments segments_;

  // For the writing thread only.
  std::shared_ptr<File> file_;
  Position end_;

  std::mutex mutex_;
  std::condition_variable_any arrived_;
  std::vector<Waiting> waiting_;
  std::uint64_t unsynced_bytes_ = 0;
  std::jthread writer_;
};

}  // namespace oncelog::wal
