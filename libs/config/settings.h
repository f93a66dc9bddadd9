#pragma once

#include "config/shared_rules.h"

namespace oncelog::config {

// Declares every setting, with its range, and reads it from `root` into `config`.
void DeclareSettings(Section& root, const LoadOptions& options, Config& config);

// The sections with a file of their own. `config` has what was read before them.
void DeclareFeed(Section& section, Config& config);
void DeclareStrategy(Section& section, SharedRules& shared, Config& config);
void DeclareMonitor(Section& section, Config& config);
// These read their own keys of the root, of a source and of a flow.
void DeclareArchive(Section& root, Config& config);
void DeclareAggregates(Section& root, Config& config);
void DeclareConsole(Section& root, Config& config);
void DeclareSourcePolicy(Section& section, Source& source);
void DeclareSteps(Section& section, const LoadOptions& options, SharedRules& shared, Flow& flow);
void DeclareWebhook(Section& section, SharedRules& shared, Flow& flow);
// The map under a step's `join`.
void DeclareJoin(Section& section, SharedRules& shared, Flow& flow);

}  // namespace oncelog::config
