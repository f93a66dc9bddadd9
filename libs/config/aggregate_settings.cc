#include "config/settings.h"

namespace oncelog::config {

void DeclareAggregates(Section&, Config&) {}

}  // namespace oncelog::config
