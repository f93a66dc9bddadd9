#include "base/descriptor.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "absl/strings/str_cat.h"

namespace oncelog {

absl::Status FileFailure(std::string_view action, const Path& path, int error) {
  return absl::ErrnoToStatus(error, absl::StrCat("cannot ", action, " ", path.native()));
}

absl::StatusOr<Descriptor> Descriptor::Open(const Path& path, int flags) {
  const int number = ::open(path.c_str(), flags | O_CLOEXEC, 0600);
  if (number < 0) return FileFailure("open", path);
  return Descriptor(number, path);
}

Descriptor::~Descriptor() {
  if (number_ >= 0) ::close(number_);
}

absl::Status Descriptor::Sync() const { return ::fdatasync(number_) == 0 ? absl::OkStatus() : Failure("sync"); }

absl::StatusOr<std::size_t> Descriptor::ReadSome(std::uint64_t offset, std::span<char> buffer) const {
  const ssize_t count = TEMP_FAILURE_RETRY(::pread(number_, buffer.data(), buffer.size(), static_cast<off_t>(offset)));
  if (count < 0) return Failure("read");
  return static_cast<std::size_t>(count);
}

absl::StatusOr<std::uint64_t> Descriptor::Size() const {
  struct stat facts{};
  if (::fstat(number_, &facts) != 0) return Failure("measure");
  return static_cast<std::uint64_t>(facts.st_size);
}

}  // namespace oncelog
