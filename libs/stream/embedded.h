#pragma once

#include <functional>
#include <memory>

#include "base/file_system.h"
#include "stream/log.h"

namespace oncelog::stream {

struct EmbeddedOptions {
  Path folder;
  Duration retention = std::chrono::days(7);
  std::uint64_t unread_cap_bytes = 50 * kGiB;
  // Whether what this writer has not read should be kept past `retention`.
  std::function<bool(std::string_view writer)> is_configured = [](std::string_view) { return true; };
  // Sees the log as it was when opened, takes no lock and changes nothing.
  bool read_only = false;
  const Clock* clock = &Clock::System();
};

// A log in a local RocksDB database. FailedPrecondition if another process has it open for writing.
absl::StatusOr<std::unique_ptr<Log>> OpenEmbedded(EmbeddedOptions options);

}  // namespace oncelog::stream
