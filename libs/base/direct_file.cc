#include "base/direct_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <mutex>

#include "base/bytes.h"

namespace oncelog {
namespace {

constexpr std::size_t kDirectReadBytes = 1 * kMiB;

using Blocks = std::unique_ptr<char, void (*)(void*)>;

Blocks AllocateBlocks(std::size_t bytes) {
  Blocks blocks(static_cast<char*>(std::aligned_alloc(kDiskBlockBytes, std::max(bytes, kDiskBlockBytes))), std::free);
  if (!blocks) Die("out of memory");
  return blocks;
}

// The disk takes only whole blocks. They are put together in a ring, which then serves the readers that keep up.
class DirectFile final : public File {
 public:
  DirectFile(Descriptor descriptor, std::size_t ring_bytes)
      : descriptor_(std::move(descriptor)),
        ring_bytes_(RoundUpToBlock(ring_bytes)),
        ring_(AllocateBlocks(ring_bytes_)) {
    // Where the file system has no such writes, or none of our blocks' size, they go through the kernel's cache.
    struct stat facts{};
    if (::fstat(descriptor_.number(), &facts) == 0 && std::cmp_less_equal(facts.st_blksize, kDiskBlockBytes)) {
      std::ignore = ::fcntl(descriptor_.number(), F_SETFL, O_DIRECT);
    }
  }
  DirectFile(const DirectFile&) = delete;
  DirectFile& operator=(const DirectFile&) = delete;
  ~DirectFile() override {
    if (size_ % kDiskBlockBytes != 0) std::ignore = ::ftruncate(descriptor_.number(), static_cast<off_t>(written_));
  }

  absl::Status Append(std::span<const std::string_view> pieces) override {
    for (std::string_view piece : pieces) {
      while (!piece.empty()) {
        piece.remove_prefix(Buffer(piece));
        if (size_ % ring_bytes_ == 0) RETURN_IF_ERROR(WriteOut());
      }
    }
    return WriteOut();
  }

  absl::Status Sync() override { return descriptor_.Sync(); }

  absl::StatusOr<std::size_t> ReadAt(std::uint64_t offset, std::span<char> buffer) const override {
    std::size_t done = 0;
    for (std::size_t count = 1; count > 0 && done < buffer.size(); done += count) {
      count = ReadRecent(offset + done, buffer.subspan(done));
      if (count > 0) continue;
      ASSIGN_OR_RETURN(count, ReadDisk(offset + done, buffer.subspan(done)));
    }
    return done;
  }

  absl::StatusOr<std::uint64_t> Size() const override { return descriptor_.Size(); }

 private:
  std::span<char> RingFrom(std::uint64_t offset) const {
    return std::span(ring_.get(), ring_bytes_).subspan(offset % ring_bytes_);
  }

  // Takes what fits before the ring's end, and returns how much.
  std::size_t Buffer(std::string_view piece) {
    const std::span<char> room = RingFrom(size_);
    const std::scoped_lock lock(mutex_);
    const std::size_t count = piece.copy(room.data(), room.size());
    size_ += count;
    return count;
  }

  // The block that the last call left part full is written again, with the same start.
  absl::Status WriteOut() {
    if (written_ == size_) return absl::OkStatus();
    const std::uint64_t end = RoundUpToBlock(size_);
    std::ranges::fill(RingFrom(size_).first(end - size_), '\0');
    for (std::uint64_t at = RoundDownToBlock(written_); at < end;) {
      const ssize_t count =
          TEMP_FAILURE_RETRY(::pwrite(descriptor_.number(), RingFrom(at).data(), end - at, static_cast<off_t>(at)));
      if (count < 0) return descriptor_.Failure("write");
      at += static_cast<std::uint64_t>(count);
    }
    written_ = size_;
    return absl::OkStatus();
  }

  std::size_t ReadRecent(std::uint64_t offset, std::span<char> buffer) const {
    const std::scoped_lock lock(mutex_);
    if (offset >= size_ || offset + ring_bytes_ < RoundUpToBlock(size_)) return 0;
    const std::span<char> held = RingFrom(offset);
    return std::string_view(held.data(), std::min(held.size(), size_ - offset)).copy(buffer.data(), buffer.size());
  }

  absl::StatusOr<std::size_t> ReadDisk(std::uint64_t offset, std::span<char> buffer) const {
    thread_local const Blocks blocks = AllocateBlocks(kDirectReadBytes);
    const std::size_t skip = offset % kDiskBlockBytes;
    const std::size_t wanted = std::min(RoundUpToBlock(skip + buffer.size()), kDirectReadBytes);
    ASSIGN_OR_RETURN(const std::size_t count, descriptor_.ReadSome(offset - skip, {blocks.get(), wanted}));
    return std::string_view(blocks.get(), count).copy(buffer.data(), buffer.size(), std::min(skip, count));
  }

  const Descriptor descriptor_;
  const std::size_t ring_bytes_;
  const Blocks ring_;
  std::uint64_t written_ = 0;
  mutable std::mutex mutex_;
  std::uint64_t size_ = 0;  // Only the appending thread changes it.
};

}  // namespace

std::unique_ptr<File> MakeDirectFile(Descriptor descriptor, std::size_t recent_bytes) {
  return std::make_unique<DirectFile>(std::move(descriptor), recent_bytes);
}

}  // namespace oncelog
