#include "base/file_system.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>

#include "absl/strings/str_cat.h"

namespace oncelog {
namespace {

absl::Status Failure(std::string_view action, const Path& path, int error = errno) {
  return absl::ErrnoToStatus(error, absl::StrCat("cannot ", action, " ", path.native()));
}

class PosixFile final : public File {
 public:
  static absl::StatusOr<std::unique_ptr<PosixFile>> Open(const Path& path, int flags) {
    const int descriptor = ::open(path.c_str(), flags | O_CLOEXEC, 0600);
    if (descriptor < 0) return Failure("open", path);
    return std::make_unique<PosixFile>(descriptor, path);
  }

  PosixFile(int descriptor, Path path) : descriptor_(descriptor), path_(std::move(path)) {}
  PosixFile(const PosixFile&) = delete;
  PosixFile& operator=(const PosixFile&) = delete;
  ~PosixFile() override { ::close(descriptor_); }

  absl::Status Append(std::span<const std::string_view> pieces) override {
    std::vector<iovec> parts;
    for (const std::string_view piece : pieces) {
      if (!piece.empty()) parts.push_back({.iov_base = const_cast<char*>(piece.data()), .iov_len = piece.size()});
    }
    for (std::span left(parts); !left.empty();) {
      const ssize_t written =
          ::writev(descriptor_, left.data(), static_cast<int>(std::min<std::size_t>(left.size(), IOV_MAX)));
      if (written < 0 && errno == EINTR) continue;
      if (written < 0) return Failure("write", path_);
      auto done = static_cast<std::size_t>(written);
      for (; !left.empty() && done >= left[0].iov_len; left = left.subspan(1)) done -= left[0].iov_len;
      if (done > 0)
        left[0] = {.iov_base = static_cast<char*>(left[0].iov_base) + done, .iov_len = left[0].iov_len - done};
    }
    return absl::OkStatus();
  }

  absl::Status Sync() override { return ::fdatasync(descriptor_) == 0 ? absl::OkStatus() : Failure("sync", path_); }

  absl::StatusOr<std::size_t> ReadAt(std::uint64_t offset, std::span<char> buffer) const override {
    std::size_t done = 0;
    while (done < buffer.size()) {
      const ssize_t count =
          ::pread(descriptor_, &buffer[done], buffer.size() - done, static_cast<off_t>(offset + done));
      if (count == 0) break;
      if (count < 0 && errno != EINTR) return Failure("read", path_);
      if (count > 0) done += static_cast<std::size_t>(count);
    }
    return done;
  }

  absl::StatusOr<std::uint64_t> Size() const override {
    struct stat facts{};
    if (::fstat(descriptor_, &facts) != 0) return Failure("measure", path_);
    return static_cast<std::uint64_t>(facts.st_size);
  }

  int descriptor() const { return descriptor_; }

 private:
  int descriptor_;
  Path path_;
};

class PosixFileSystem final : public FileSystem {
 public:
  absl::Status MakeFolder(const Path& folder) override {
    const Path whole = std::filesystem::absolute(folder).lexically_normal();
    if (std::error_code ignored; std::filesystem::is_directory(whole, ignored)) return absl::OkStatus();
    RETURN_IF_ERROR(MakeFolder(whole.parent_path()));
    if (::mkdir(whole.c_str(), 0750) != 0 && errno != EEXIST) return Failure("create", whole);
    return SyncFolder(whole.parent_path());
  }

  absl::StatusOr<std::unique_ptr<File>> LockFolder(const Path& folder) override {
    ASSIGN_OR_RETURN(auto file, PosixFile::Open(folder, O_RDONLY | O_DIRECTORY));
    if (::flock(file->descriptor(), LOCK_EX | LOCK_NB) == 0) return file;
    if (errno != EWOULDBLOCK) return Failure("lock", folder);
    return absl::FailedPreconditionError(
        absl::StrCat(folder.native(), " is in use by another process; give each one its own data_dir"));
  }

  absl::Status SyncFolder(const Path& folder) override {
    ASSIGN_OR_RETURN(auto file, PosixFile::Open(folder, O_RDONLY | O_DIRECTORY));
    return ::fsync(file->descriptor()) == 0 ? absl::OkStatus() : Failure("sync", folder);
  }

  absl::StatusOr<std::vector<std::string>> List(const Path& folder) override {
    std::vector<std::string> names;
    std::error_code error;
    for (std::filesystem::directory_iterator item(folder, error), end; !error && item != end; item.increment(error)) {
      names.push_back(item->path().filename());
    }
    if (error) return Failure("list", folder, error.value());
    return names;
  }

  absl::StatusOr<std::unique_ptr<File>> Create(const Path& path) override {
    return PosixFile::Open(path, O_RDWR | O_CREAT | O_TRUNC);
  }

  absl::StatusOr<std::unique_ptr<File>> Open(const Path& path) override { return PosixFile::Open(path, O_RDONLY); }

  absl::Status Rename(const Path& from, const Path& to) override {
    return ::rename(from.c_str(), to.c_str()) == 0 ? absl::OkStatus() : Failure("rename", from);
  }

  absl::Status Remove(const Path& path) override {
    return ::remove(path.c_str()) == 0 ? absl::OkStatus() : Failure("remove", path);
  }
};

}  // namespace

FileSystem& FileSystem::Real() {
  static PosixFileSystem real;
  return real;
}

absl::StatusOr<std::string> FileSystem::ReadWhole(const Path& path) {
  ASSIGN_OR_RETURN(const auto file, Open(path));
  ASSIGN_OR_RETURN(const std::uint64_t size, file->Size());
  std::string content(size, '\0');
  ASSIGN_OR_RETURN(const std::size_t read, file->ReadAt(0, content));
  content.resize(read);
  return content;
}

absl::Status FileSystem::ReplaceDurably(const Path& path, std::string_view content) {
  const Path draft = path.native() + ".new";
  ASSIGN_OR_RETURN(const auto file, Create(draft));
  RETURN_IF_ERROR(file->Append({&content, 1}));
  RETURN_IF_ERROR(file->Sync());
  RETURN_IF_ERROR(Rename(draft, path));
  return SyncFolder(path.parent_path());
}

}  // namespace oncelog
