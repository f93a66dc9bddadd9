#pragma once

#include "config/shared_rules.h"

namespace oncelog::config {

// Declares every setting, with its range, and reads it from `root` into `config`.
void DeclareSettings(Section& root, const LoadOptions& options, Config& config);

// The sections with a file of their own. `config` has what was read before them.
void DeclareFeed(Section& section, Config& config);
void DeclareStrategy(Section& section, SharedRules& shared, Config& config);
void DeclareMonitor(Section& section, Config& config);

}  // namespace oncelog::config
