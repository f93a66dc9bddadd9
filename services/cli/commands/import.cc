#include "cli/commands/command_line.h"

namespace oncelog::cli {

void AddImport(CommandLine&) {}

}  // namespace oncelog::cli
