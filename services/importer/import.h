// The command `import`.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "base/status.h"
#include "config/config.h"
#include "importer/options.h"

namespace oncelog::importer {

struct Summary {
  std::uint64_t files = 0;
  std::uint64_t events = 0;        // That access has acknowledged.
  std::uint64_t dead_letters = 0;  // Likewise.
};

// Sends the files through access. `stopped` ends a run that follows. After a failure `summary` tells what was sent,
// and the same command can be run again.
absl::Status Import(const config::Config& config, const Options& options, const Notify& notify,
                    const std::function<bool()>& stopped, Summary& summary);

}  // namespace oncelog::importer
