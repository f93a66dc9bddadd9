#include "cli/commands/command_line.h"

namespace oncelog::cli {

void AddCatalog(CommandLine&) {}

}  // namespace oncelog::cli
