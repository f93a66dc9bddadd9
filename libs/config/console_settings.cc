#include "config/settings.h"

namespace oncelog::config {

void DeclareConsole(Section&, Config&) {}

}  // namespace oncelog::config
