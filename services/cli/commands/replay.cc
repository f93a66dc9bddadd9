#include "cli/commands/command_line.h"

namespace oncelog::cli {

void AddReplay(CommandLine&) {}

}  // namespace oncelog::cli
