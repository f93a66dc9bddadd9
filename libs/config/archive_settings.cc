#include "config/settings.h"

namespace oncelog::config {

void DeclareArchive(Section&, Config&) {}

}  // namespace oncelog::config
