#include "config/settings.h"

namespace oncelog::config {

void DeclareSourcePolicy(Section&, Source&) {}

}  // namespace oncelog::config
