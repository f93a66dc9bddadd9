#include "cli/config_watch.h"

#include <filesystem>
#include <utility>

#include "config/load.h"

namespace oncelog::cli {

std::optional<absl::StatusOr<std::string>> ConfigWatch::Changed() {
  const absl::StatusOr<std::string> before = std::exchange(seen_, Read());
  if (seen_ != before || seen_ == taken_) return std::nullopt;
  return taken_ = seen_;
}

absl::StatusOr<std::string> ConfigWatch::Take() { return taken_ = seen_ = Read(); }

absl::StatusOr<std::string> ConfigWatch::Read() const {
  // A pipe or a terminal has been read once and for all; reading again could block.
  std::error_code ignored;
  return std::filesystem::is_other(file_, ignored) ? taken_ : config::ReadConfigFile(file_);
}

}  // namespace oncelog::cli
