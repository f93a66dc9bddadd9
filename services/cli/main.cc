#include <csignal>

#include "cli/commands/command_line.h"
#include "cli/library_logs.h"

int main(int argc, char** argv) {
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  oncelog::cli::AdoptLibraryLogs();
  return oncelog::cli::CommandLine().Run(argc, argv);
}
