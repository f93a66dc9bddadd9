#include "cli/commands/command_line.h"
#include "cli/serve.h"

namespace oncelog::cli {

void AddServices(CommandLine& line) {
  auto& only_flows = line.Keep<std::vector<std::string>>();
  line.Add(line.app(), "standalone", "Run every service in one process",
           [&line] { return Serve(line.config_file(), AllServices(), {}); });
  for (const ServiceKind& kind : AllServices()) {
    if (kind.summary.empty()) continue;
    CLI::App& command = line.Add(line.app(), kind.name, kind.summary,
                                 [&] { return Serve(line.config_file(), ServicesOf(kind), only_flows); });
    if (kind.takes_only) command.add_option("--only", only_flows, "Run only these flows")->type_name("FLOW");
  }
}

}  // namespace oncelog::cli
