// Files that processes sharing a folder lock. A lock ends with its process. Failures throw.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace oncelog::sdk {

namespace fs = std::filesystem;

class LockedFile {
 public:
  // Makes the file if it is missing, and waits for the lock.
  static LockedFile Lock(const fs::path& path);
  // Empty if somebody holds the lock, or the file is gone.
  static std::optional<LockedFile> TryLock(const fs::path& path, bool create = false);

  LockedFile(LockedFile&& other) noexcept : path_(std::move(other.path_)), fd_(std::exchange(other.fd_, -1)) {}
  LockedFile& operator=(LockedFile&&) = delete;
  ~LockedFile();

  // After a failure the file may end in a part of `bytes`.
  void Append(std::string_view bytes) const;
  // Empty if the file has been deleted.
  std::string Read() const;
  const fs::path& path() const { return path_; }

 private:
  LockedFile(fs::path path, int fd) : path_(std::move(path)), fd_(fd) {}
  static std::optional<LockedFile> Acquire(const fs::path& path, int open_flags, int lock_flags);

  fs::path path_;
  int fd_;
};

// Sorted by name.
std::vector<fs::path> FilesIn(const fs::path& folder, std::string_view extension);

// Makes the folder's list of names survive a power cut.
void SyncFolder(const fs::path& folder);

}  // namespace oncelog::sdk
