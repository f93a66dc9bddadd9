#include "importer/input.h"

#define ZLIB_CONST
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>
#include <zlib.h>

#include <array>
#include <cerrno>

#include "absl/strings/str_cat.h"
#include "base/bytes.h"

namespace oncelog::importer {
namespace {

constexpr std::size_t kChunkBytes = 128 * kKiB;
constexpr std::size_t kSeenBytes = 4 * kKiB;
constexpr int kPipeWaitMillis = 100;
constexpr int kGzipWindowBits = 16 + MAX_WBITS;
constexpr auto kOtherPackings = std::to_array<std::pair<std::string_view, std::string_view>>(
    {{"\x28\xB5\x2F\xFD", "zstd"}, {"\3757zXZ", "xz"}, {"BZh9", "bzip2"}, {"PK\3\4", "zip or Excel"}});

}  // namespace

WallTime ModifiedAt(const struct stat& facts) {
  return FromMicros((facts.st_mtim.tv_sec * 1'000'000) + (facts.st_mtim.tv_nsec / 1000));
}

absl::StatusOr<std::unique_ptr<Input>> Input::Open(const std::string& path) {
  const int descriptor = path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return absl::ErrnoToStatus(errno, "cannot open it");
  return std::unique_ptr<Input>(new Input(descriptor, path == "-"));
}

Input::Input(int descriptor, bool is_pipe)
    : descriptor_(descriptor), is_pipe_(is_pipe || !S_ISREG(Stat().st_mode)), stored_(kChunkBytes, '\0') {}

Input::~Input() {
  if (inflater_) inflateEnd(inflater_.get());
  close(descriptor_);
}

absl::StatusOr<std::unique_ptr<Input>> Input::Again() const {
  const int descriptor = dup(descriptor_);
  if (descriptor < 0) return absl::ErrnoToStatus(errno, "cannot open it again");
  return std::unique_ptr<Input>(new Input(descriptor, false));
}

struct stat Input::Stat() const {
  struct stat facts{};
  fstat(descriptor_, &facts);  // A file that has become unreachable fails its next read.
  return facts;
}

absl::StatusOr<std::string_view> Input::Read() {
  while (true) {
    if (inflater_) {
      ASSIGN_OR_RETURN(const std::string_view plain, Inflate());
      if (!plain.empty()) return plain;
    }
    ASSIGN_OR_RETURN(const std::string_view stored, ReadStored());
    if (stored.empty() || !inflater_) return stored;
    inflater_->next_in = reinterpret_cast<const Bytef*>(stored.data());
    inflater_->avail_in = stored.size();
  }
}

absl::StatusOr<std::string_view> Input::ReadStored() {
  ASSIGN_OR_RETURN(const std::string_view bytes, is_pipe_ ? ReadPipe() : ReadFile());
  if (offset_ == 0) RETURN_IF_ERROR(Recognize(bytes));
  offset_ += bytes.size();
  return bytes;
}

absl::StatusOr<std::string_view> Input::ReadFile() {
  const std::size_t overlap = seen_.size();
  const ssize_t count = pread(descriptor_, stored_.data(), stored_.size(), static_cast<off_t>(offset_ - overlap));
  if (count < 0) return absl::ErrnoToStatus(errno, "cannot read it");
  const std::string_view bytes(stored_.data(), count);
  if (!bytes.starts_with(seen_)) return absl::AbortedError("it was truncated or rewritten while it was read");
  seen_ = bytes.substr(bytes.size() - std::min(bytes.size(), kSeenBytes));
  return bytes.substr(overlap);
}

absl::StatusOr<std::string_view> Input::ReadPipe() {
  pollfd waited{.fd = descriptor_, .events = POLLIN};
  if (pipe_closed_ || poll(&waited, 1, kPipeWaitMillis) <= 0) return std::string_view();
  const ssize_t count = read(descriptor_, stored_.data(), stored_.size());
  if (count < 0) return absl::ErrnoToStatus(errno, "cannot read it");
  pipe_closed_ = count == 0;
  return std::string_view(stored_.data(), count);
}

absl::Status Input::Recognize(std::string_view start) {
  for (const auto& [magic, name] : kOtherPackings) {
    if (start.starts_with(magic)) {
      return absl::InvalidArgumentError(absl::StrCat("its format is ", name, "; only plain text and gzip are read"));
    }
  }
  // The first byte is enough, and a pipe may give no more at first.
  if (!start.starts_with('\x1F')) return absl::OkStatus();
  inflater_ = std::make_unique<z_stream>();
  if (inflateInit2(inflater_.get(), kGzipWindowBits) != Z_OK) Die("zlib cannot start");
  inflated_.resize(kChunkBytes);
  return absl::OkStatus();
}

// Empty once all input is used up.
absl::StatusOr<std::string_view> Input::Inflate() {
  z_stream& stream = *inflater_;
  stream.next_out = reinterpret_cast<Bytef*>(inflated_.data());
  stream.avail_out = inflated_.size();
  while (stream.avail_out == inflated_.size() && (within_gzip_ || stream.avail_in > 0)) {
    const int result = inflate(&stream, Z_NO_FLUSH);
    if (result == Z_BUF_ERROR) break;
    if (result != Z_OK && result != Z_STREAM_END) {
      return absl::DataLossError(absl::StrCat("its gzip is damaged: ", stream.msg ? stream.msg : zError(result)));
    }
    within_gzip_ = result == Z_OK;
    if (!within_gzip_) inflateReset(&stream);  // Another member may follow.
  }
  return std::string_view(inflated_.data(), inflated_.size() - stream.avail_out);
}

}  // namespace oncelog::importer
