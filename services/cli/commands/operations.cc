#include "cli/audit.h"
#include "cli/commands/command_line.h"
#include "cli/grey.h"
#include "cli/operate.h"
#include "cli/verify.h"

namespace oncelog::cli {

namespace {

void AddTail(CommandLine& line) {
  auto& options = line.Keep<TailOptions>();
  CLI::App& tail = line.Add(line.app(), "tail", "Print a flow's queue, the dead letters or VIP events, as JSON Lines",
                            line.WithConfig([&](const auto& config) { return Tail(config, options); }));
  tail.add_option("FLOW", options.name, "The flow; optional with --dead; with --vip, an optional user");
  CLI::Option* dead = tail.add_flag("--dead", options.dead, "Print dead letters");
  tail.add_flag("--vip", options.vip, "Print the events of the users in monitor.vip")->excludes(dead);
  tail.add_flag("--from-start", options.from_start, "Begin with the oldest record, not with the next new one");
  tail.add_flag("--exit-at-end", options.exit_at_end, "Stop after the records that are there now");
  tail.parse_complete_callback([&options] {
    if (options.name.empty() && !options.dead && !options.vip) throw CLI::RequiredError("FLOW, --dead or --vip");
  });
}

void AddVerify(CommandLine& line) {
  auto& options = line.Keep<VerifyOptions>();
  CLI::App& verify = line.Add(line.app(), "verify", "Send events to a running install and compare what arrives",
                              line.WithConfig([&](const auto& config) { return Verify(config, options); }));
  verify.add_option("--events", options.events, "How many")->check(CLI::Range(1, 100'000'000))->capture_default_str();
  verify.add_option("--url", options.url, "Where access is, such as https://events.example.com")->type_name("URL");
  verify.add_option("--ca-file", options.ca_file, "The certificates to trust for HTTPS")->check(CLI::ExistingFile);
  AddDuration(verify, "--timeout", options.timeout, "Give up after this long without progress");
}

void AddAudit(CommandLine& line) {
  auto& options = line.Keep<AuditOptions>();
  CLI::App& audit = line.Add(line.app(), "audit", "Show that every accepted event is accounted for",
                             line.WithConfig([&](const auto& config) { return Audit(config, options); }));
  audit.add_flag("--json", options.as_json, "Print JSON");
  audit.add_flag("--deep", options.deep, "Also read the queues, and list the events that are missing or added");
  audit.add_option("--trace", options.trace, "Show where this event lies in each stage")->type_name("MESSAGE_ID");
  AddDuration(audit, "--since", options.since, "Cover the events received in this long");
}

void AddGrey(CommandLine& line) {
  auto& operand = line.Keep<std::string>();
  auto& as_json = line.Keep<bool>();
  CLI::App& grey = line.Add(line.app(), "grey", "Compare a grey rule's cohort with everybody else",
                            line.WithConfig([&](const auto& config) { return Grey(config, operand, as_json); }));
  grey.add_option("RULE", operand, "A rule in monitor.grey")->required();
  grey.add_flag("--json", as_json, "Print JSON");
}

void AddAdmin(CommandLine& line) {
  auto& operand = line.Keep<std::string>();
  auto& as_json = line.Keep<bool>();
  CLI::App& admin = line.AddGroup("admin", "Look at the install, or change it");
  line.Add(admin, "status", "List the tasks and the access nodes",
           line.WithConfig([&](const auto& config) { return ShowStatus(config, as_json); }))
      .add_flag("--json", as_json, "Print JSON");
  const auto add_change = [&](const char* name, const char* summary, const char* operand_name, auto change) {
    CLI::App& command = line.Add(admin, name, summary,
                                 line.WithConfig([&, change](const auto& config) { return change(config, operand); }));
    command.add_option(operand_name, operand)->required();
  };
  add_change("retire", "Stop waiting for an access node that is gone", "NODE", RetireNode);
  add_change("skip", "Let a halted task, flow or `fanout` go on past its gap", "TARGET", SkipGap);
  add_change("remove-flow", "Delete the data of a flow that is no longer configured", "FLOW", RemoveFlow);
}

}  // namespace

void AddOperations(CommandLine& line) {
  for (const auto add : {AddTail, AddVerify, AddAudit, AddGrey, AddAdmin}) add(line);
}

}  // namespace oncelog::cli
