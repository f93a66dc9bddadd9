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
#include "base/bytes.h"
#include "base/direct_file.h"

namespace oncelog {
namespace {

class PosixFile final : public File {
 public:
  explicit PosixFile(Descriptor descriptor) : descriptor_(std::move(descriptor)) {}

  absl::Status Append(std::span<const std::string_view> pieces) override {
    std::vector<iovec> parts;
    for (const std::string_view piece : pieces) {
      if (!piece.empty()) parts.push_back({.iov_base = const_cast<char*>(piece.data()), .iov_len = piece.size()});
    }
    for (std::span left(parts); !left.empty();) {
      const ssize_t written =
          ::writev(descriptor_.number(), left.data(), static_cast<int>(std::min<std::size_t>(left.size(), IOV_MAX)));
      if (written < 0 && errno == EINTR) continue;
      if (written < 0) return descriptor_.Failure("write");
      auto done = static_cast<std::size_t>(written);
      for (; !left.empty() && done >= left[0].iov_len; left = left.subspan(1)) done -= left[0].iov_len;
      if (done > 0)
        left[0] = {.iov_base = static_cast<char*>(left[0].iov_base) + done, .iov_len = left[0].iov_len - done};
    }
    return absl::OkStatus();
  }

  absl::Status Sync() override { return descriptor_.Sync(); }

  absl::StatusOr<std::size_t> ReadAt(std::uint64_t offset, std::span<char> buffer) const override {
    std::size_t done = 0;
    for (std::size_t count = 1; count > 0 && done < buffer.size(); done += count) {
      ASSIGN_OR_RETURN(count, descriptor_.ReadSome(offset + done, buffer.subspan(done)));
    }
    return done;
  }

  absl::StatusOr<std::uint64_t> Size() const override { return descriptor_.Size(); }

 private:
  const Descriptor descriptor_;
};

constexpr int kCreateFlags = O_RDWR | O_CREAT | O_TRUNC;

absl::StatusOr<std::unique_ptr<File>> OpenPosixFile(const Path& path, int flags) {
  ASSIGN_OR_RETURN(Descriptor descriptor, Descriptor::Open(path, flags));
  return std::make_unique<PosixFile>(std::move(descriptor));
}

class PosixFileSystem final : public FileSystem {
 public:
  absl::Status MakeFolder(const Path& folder) override {
    const Path whole = std::filesystem::absolute(folder).lexically_normal();
    if (std::error_code ignored; std::filesystem::is_directory(whole, ignored)) return absl::OkStatus();
    RETURN_IF_ERROR(MakeFolder(whole.parent_path()));
    if (::mkdir(whole.c_str(), 0750) != 0 && errno != EEXIST) return FileFailure("create", whole);
    return SyncFolder(whole.parent_path());
  }

  absl::StatusOr<std::unique_ptr<File>> LockFolder(const Path& folder) override {
    ASSIGN_OR_RETURN(Descriptor file, Descriptor::Open(folder, O_RDONLY | O_DIRECTORY));
    if (::flock(file.number(), LOCK_EX | LOCK_NB) == 0) return std::make_unique<PosixFile>(std::move(file));
    if (errno != EWOULDBLOCK) return FileFailure("lock", folder);
    return absl::FailedPreconditionError(
        absl::StrCat(folder.native(), " is in use by another process; give each one its own data_dir"));
  }

  absl::Status SyncFolder(const Path& folder) override {
    ASSIGN_OR_RETURN(const Descriptor file, Descriptor::Open(folder, O_RDONLY | O_DIRECTORY));
    return ::fsync(file.number()) == 0 ? absl::OkStatus() : FileFailure("sync", folder);
  }

  absl::StatusOr<std::vector<std::string>> List(const Path& folder) override {
    std::vector<std::string> names;
    std::error_code error;
    for (std::filesystem::directory_iterator item(folder, error), end; !error && item != end; item.increment(error)) {
      names.push_back(item->path().filename());
    }
    if (error) return FileFailure("list", folder, error.value());
    return names;
  }

  absl::StatusOr<std::unique_ptr<File>> Create(const Path& path) override { return OpenPosixFile(path, kCreateFlags); }

  absl::StatusOr<std::unique_ptr<File>> Open(const Path& path) override { return OpenPosixFile(path, O_RDONLY); }

  absl::Status Rename(const Path& from, const Path& to) override {
    return ::rename(from.c_str(), to.c_str()) == 0 ? absl::OkStatus() : FileFailure("rename", from);
  }

  absl::Status Remove(const Path& path) override {
    return ::remove(path.c_str()) == 0 ? absl::OkStatus() : FileFailure("remove", path);
  }

  absl::StatusOr<std::unique_ptr<File>> CreateDirect(const Path& path, std::size_t recent_bytes) override {
    ASSIGN_OR_RETURN(Descriptor file, Descriptor::Open(path, kCreateFlags));
    return MakeDirectFile(std::move(file), recent_bytes);
  }

  absl::StatusOr<std::unique_ptr<File>> OpenDirect(const Path& path) override {
    ASSIGN_OR_RETURN(Descriptor file, Descriptor::Open(path, O_RDONLY));
    return MakeDirectFile(std::move(file), 0);
  }

  absl::Status RemoveInSteps(const Path& path) override {
    constexpr off_t kStepBytes = 2 * kMiB;
    const absl::StatusOr<Descriptor> file = Descriptor::Open(path, O_WRONLY);
    RETURN_IF_ERROR(Remove(path));
    // A backup may have a link to it.
    struct stat facts{};
    if (!file.ok() || ::fstat(file->number(), &facts) != 0 || facts.st_nlink > 0) return absl::OkStatus();
    for (off_t size = facts.st_size - kStepBytes; size > 0; size -= kStepBytes) {
      if (::ftruncate(file->number(), size) != 0 || ::fsync(file->number()) != 0) break;
    }
    return absl::OkStatus();
  }

  // Only whole blocks: the kernel would zero a part of one in its cache, behind the back of a direct writer.
  void Discard(const Path& path, std::uint64_t from, std::uint64_t to) override {
    const auto first = static_cast<off_t>(RoundUpToBlock(from));
    const auto end = static_cast<off_t>(RoundDownToBlock(to));
    if (first >= end) return;
    if (const absl::StatusOr<Descriptor> file = Descriptor::Open(path, O_WRONLY); file.ok()) {
      std::ignore = ::fallocate(file->number(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, first, end - first);
    }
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
