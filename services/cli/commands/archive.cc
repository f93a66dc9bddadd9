#include "cli/commands/command_line.h"

namespace oncelog::cli {

void AddArchive(CommandLine&) {}

}  // namespace oncelog::cli
