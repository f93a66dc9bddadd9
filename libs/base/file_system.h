// The disk, behind an interface that tests can make lose unsynced bytes, tear writes and fill up.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"

namespace oncelog {

using Path = std::filesystem::path;

// Errors name the action and the path. ReadAt may run on many threads, beside one thread that appends.
class File {
 public:
  virtual ~File() = default;

  // After a failure any prefix of `pieces` may be in the file.
  virtual absl::Status Append(std::span<const std::string_view> pieces) = 0;
  // Never call it again after a failure: the kernel may have dropped the pages, and would then report success.
  virtual absl::Status Sync() = 0;
  // Fills `buffer`, or less of it at the end of the file. Returns how much.
  virtual absl::StatusOr<std::size_t> ReadAt(std::uint64_t offset, std::span<char> buffer) const = 0;
  virtual absl::StatusOr<std::uint64_t> Size() const = 0;
};

// Thread-safe. A created, renamed or removed name survives a power cut only after SyncFolder.
class FileSystem {
 public:
  static FileSystem& Real();
  virtual ~FileSystem() = default;

  // Makes `folder` and its parents, durably.
  virtual absl::Status MakeFolder(const Path& folder) = 0;
  // Held until the result is destroyed or the process ends. FailedPrecondition if someone else holds it.
  virtual absl::StatusOr<std::unique_ptr<File>> LockFolder(const Path& folder) = 0;
  virtual absl::Status SyncFolder(const Path& folder) = 0;
  virtual absl::StatusOr<std::vector<std::string>> List(const Path& folder) = 0;
  // An empty file, in place of any that was there.
  virtual absl::StatusOr<std::unique_ptr<File>> Create(const Path& path) = 0;
  // For reading and syncing. NotFound if there is no such file.
  virtual absl::StatusOr<std::unique_ptr<File>> Open(const Path& path) = 0;
  virtual absl::Status Rename(const Path& from, const Path& to) = 0;
  virtual absl::Status Remove(const Path& path) = 0;

  // For a log that is read once, soon after: filling the kernel's cache would cost more than the writing. The file
  // serves its last `recent_bytes` from memory. Until it is closed, and after a crash, up to 4 KiB of zeros follow
  // what was appended.
  virtual absl::StatusOr<std::unique_ptr<File>> CreateDirect(const Path& path, std::size_t /*recent_bytes*/) {
    return Create(path);
  }
  virtual absl::StatusOr<std::unique_ptr<File>> OpenDirect(const Path& path) { return Open(path); }
  // Freeing a large file at once holds up every sync on its disk. Whoever still has it open sees it shrink.
  virtual absl::Status RemoveInSteps(const Path& path) { return Remove(path); }
  // Gives back what it can of the disk between two offsets. Those bytes may then read as zeros.
  virtual void Discard(const Path& /*path*/, std::uint64_t /*from*/, std::uint64_t /*to*/) {}

  absl::StatusOr<std::string> ReadWhole(const Path& path);
  // After any crash the file holds either its old content or all of `content`.
  absl::Status ReplaceDurably(const Path& path, std::string_view content);
};

}  // namespace oncelog
