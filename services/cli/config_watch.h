#pragma once

#include <optional>
#include <string>

#include "base/status.h"

namespace oncelog::cli {

// Notices that a file has changed by comparing its content, which also sees renames and swapped symlinks.
class ConfigWatch {
 public:
  ConfigWatch(std::string file, std::string text) : file_(std::move(file)), taken_(text), seen_(std::move(text)) {}

  // The file's text or the error in reading it, once for each change. It must be the same in two calls in a row, so
  // that a file that is being written is not taken for the whole.
  std::optional<absl::StatusOr<std::string>> Changed();
  // The file as it is now, changed or not.
  absl::StatusOr<std::string> Take();

 private:
  absl::StatusOr<std::string> Read() const;

  std::string file_;
  absl::StatusOr<std::string> taken_;
  absl::StatusOr<std::string> seen_;
};

}  // namespace oncelog::cli
