#pragma once

#include "config/load.h"
#include "config/section.h"

namespace oncelog::config {

// Declares every setting, with its range, and reads it from `root` into `config`.
void DeclareSettings(Section& root, const LoadOptions& options, Config& config);

}  // namespace oncelog::config
