#include "files.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

namespace oncelog::sdk {
namespace {

[[noreturn]] void FailOn(std::string_view action, const fs::path& path, int code = errno) {
  throw std::system_error(code, std::generic_category(), "cannot " + std::string(action) + " " + path.string());
}

template <typename Call>
auto Uninterrupted(const Call& call) {
  auto result = call();
  while (result < 0 && errno == EINTR) result = call();
  return result;
}

}  // namespace

std::optional<LockedFile> LockedFile::Acquire(const fs::path& path, int open_flags, int lock_flags) {
  const int fd = Uninterrupted([&] { return open(path.c_str(), O_RDWR | O_APPEND | O_CLOEXEC | open_flags, 0600); });
  if (fd < 0 && errno == ENOENT && !(open_flags & O_CREAT)) return std::nullopt;
  if (fd < 0) FailOn("open", path);
  LockedFile file(path, fd);
  if (Uninterrupted([&] { return flock(fd, LOCK_EX | lock_flags); }) < 0) {
    if (errno == EWOULDBLOCK) return std::nullopt;
    FailOn("lock", path);
  }
  // Whoever held the lock before may have deleted the file.
  struct stat status{};
  if (fstat(fd, &status) < 0) FailOn("examine", path);
  if (status.st_nlink == 0) return std::nullopt;
  return file;
}

LockedFile LockedFile::Lock(const fs::path& path) {
  while (true) {
    if (std::optional<LockedFile> file = Acquire(path, O_CREAT, 0)) return std::move(*file);
  }
}

std::optional<LockedFile> LockedFile::TryLock(const fs::path& path, bool create) {
  return Acquire(path, create ? O_CREAT : 0, LOCK_NB);
}

LockedFile::~LockedFile() {
  if (fd_ < 0) return;
  flock(fd_, LOCK_UN);  // Closing is not enough while a forked child has the descriptor.
  close(fd_);
}

void LockedFile::Append(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t written = Uninterrupted([&] { return write(fd_, bytes.data(), bytes.size()); });
    if (written < 0) FailOn("write", path_);
    bytes.remove_prefix(written);
  }
}

std::string LockedFile::Read() const {
  struct stat status{};
  if (fstat(fd_, &status) < 0) FailOn("examine", path_);
  std::string bytes(status.st_nlink == 0 ? 0 : status.st_size, '\0');
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t got =
        Uninterrupted([&] { return pread(fd_, &bytes[done], bytes.size() - done, static_cast<off_t>(done)); });
    if (got <= 0) FailOn("read", path_, got < 0 ? errno : EIO);
    done += got;
  }
  return bytes;
}

std::vector<fs::path> FilesIn(const fs::path& folder, std::string_view extension) {
  std::vector<fs::path> paths;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (entry.path().extension() == extension) paths.push_back(entry.path());
  }
  std::sort(paths.begin(), paths.end());
  return paths;
}

void SyncFolder(const fs::path& folder) {
  const int fd = open(folder.c_str(), O_RDONLY | O_CLOEXEC);
  if (fd < 0) FailOn("open", folder);
  const int code = fsync(fd) < 0 ? errno : 0;
  close(fd);
  if (code) FailOn("sync", folder, code);
}

}  // namespace oncelog::sdk
