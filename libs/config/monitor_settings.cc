#include "config/settings.h"

namespace oncelog::config {

void DeclareMonitor(Section& /*section*/, SharedRules& /*shared*/, Config& /*config*/) {}

}  // namespace oncelog::config
