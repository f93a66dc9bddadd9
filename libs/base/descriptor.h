// An open file of the operating system. Private to this library.
#pragma once

#include <cerrno>
#include <utility>

#include "base/file_system.h"

namespace oncelog {

absl::Status FileFailure(std::string_view action, const Path& path, int error = errno);

class Descriptor {
 public:
  static absl::StatusOr<Descriptor> Open(const Path& path, int flags);

  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)), path_(std::move(other.path_)) {}
  Descriptor& operator=(Descriptor&&) = delete;
  ~Descriptor();

  int number() const { return number_; }
  absl::Status Failure(std::string_view action) const { return FileFailure(action, path_); }
  absl::Status Sync() const;
  // One read, which may bring less than fits. 0 at the end.
  absl::StatusOr<std::size_t> ReadSome(std::uint64_t offset, std::span<char> buffer) const;
  absl::StatusOr<std::uint64_t> Size() const;

 private:
  Descriptor(int number, Path path) : number_(number), path_(std::move(path)) {}

  int number_;
  Path path_;
};

}  // namespace oncelog
