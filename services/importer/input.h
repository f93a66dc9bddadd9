#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "base/clock.h"
#include "base/status.h"

struct z_stream_s;

namespace oncelog::importer {

WallTime ModifiedAt(const struct stat& facts);

// The bytes of a file that may be growing, or of a pipe, with gzip undone. It stays with the file through a rename.
class Input {
 public:
  // "-" is standard input.
  static absl::StatusOr<std::unique_ptr<Input>> Open(const std::string& path);
  Input(const Input&) = delete;
  Input& operator=(const Input&) = delete;
  ~Input();

  // The next bytes, valid until the next call. Empty if there are none for now; a pipe is waited on for a moment.
  //   Aborted: what was read before is no longer in the file.
  //   DataLoss: the gzip is damaged.
  //   InvalidArgument: it is packed in another way.
  absl::StatusOr<std::string_view> Read();
  // Another reader of the same file, from its start. Not for a pipe.
  absl::StatusOr<std::unique_ptr<Input>> Again() const;

  bool is_pipe() const { return is_pipe_; }
  bool is_gzip() const { return inflater_ != nullptr; }
  // These three hold once Read has returned nothing.
  bool pipe_closed() const { return pipe_closed_; }
  bool within_gzip() const { return within_gzip_; }
  bool within_line() const { return !seen_.empty() && seen_.back() != '\n'; }
  // How many bytes have been read, as stored.
  std::uint64_t offset() const { return offset_; }
  struct stat Stat() const;
  // Since the last write.
  Duration Age() const { return Clock::System().Now() - ModifiedAt(Stat()); }

 private:
  Input(int descriptor, bool is_pipe);

  absl::StatusOr<std::string_view> ReadStored();
  absl::StatusOr<std::string_view> ReadFile();
  absl::StatusOr<std::string_view> ReadPipe();
  absl::Status Recognize(std::string_view start);
  absl::StatusOr<std::string_view> Inflate();

  int descriptor_;
  bool is_pipe_;
  bool pipe_closed_ = false;
  bool within_gzip_ = false;
  std::uint64_t offset_ = 0;
  std::string seen_;  // The last bytes before `offset_`. They are read again each time, to notice a rewritten file.
  std::string stored_;
  std::string inflated_;
  std::unique_ptr<z_stream_s> inflater_;
};

}  // namespace oncelog::importer
