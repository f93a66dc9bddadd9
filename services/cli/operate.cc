#include "cli/operate.h"

#include <algorithm>
#include <thread>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "cli/admin_client.h"
#include "cli/message_text.h"
#include "cli/output.h"
#include "cli/setup.h"
#include "config/rules.h"

namespace oncelog::cli {
namespace {

// A running server has seen an edit of its file by then.
constexpr Duration kReloadDelay = 1s;

std::string StatusTables(const v1::StatusResponse& status) {
  std::vector<std::vector<std::string>> tasks = {{"TASK", "LAST COMMIT", "WATERMARK", "SKIPPED", "HALTED"}};
  for (const auto& task : status.tasks()) {
    tasks.push_back({task.name(), TimeText(task.committed_at()),
                     task.has_watermark() ? TimeText(task.watermark()) : "-", absl::StrCat(task.skipped_events()),
                     task.halted().empty() ? "no" : task.halted()});
  }
  std::vector<std::vector<std::string>> nodes = {{"NODE", "WATERMARK", "RETIRED"}};
  for (const auto& node : status.nodes()) {
    nodes.push_back({node.name(), TimeText(node.watermark()), node.retired() ? "yes" : "no"});
  }
  return absl::StrCat(Table(tasks), "\n", Table(nodes));
}

absl::Status CheckVip(const config::Monitor& monitor, const std::string& user) {
  if (monitor.vip.empty()) return absl::FailedPreconditionError("monitor.vip lists no users");
  if (user.empty() || std::ranges::contains(monitor.vip, user)) return absl::OkStatus();
  return absl::NotFoundError(absl::StrCat("user \"", user, "\" is not in monitor.vip"));
}

}  // namespace

absl::Status Tail(const config::Config& config, const TailOptions& options) {
  const std::string flow = options.vip ? "" : options.name;
  // What was traced of a user who has left the list can still be read, but nothing more will come.
  if (options.vip && !options.exit_at_end) RETURN_IF_ERROR(CheckVip(config.monitor, options.name));
  const bool configured = flow.empty() || HasFlow(config, flow);
  // The queue of a flow that has left the configuration can be read until it is removed.
  if (!configured && (options.dead || !options.exit_at_end || !config::CheckFlowName(flow).ok())) {
    return UnknownFlow(config, flow);
  }
  ASSIGN_OR_RETURN(const auto client, AdminClient::Connect(config, options.exit_at_end ? Use::kRead : Use::kFollow));
  v1::TailRequest request;
  request.set_flow(flow);
  request.set_dead(options.dead);
  request.set_vip(options.vip);
  if (options.vip) request.set_user(options.name);
  request.set_from_start(options.from_start);
  request.set_stop_at_end(options.exit_at_end);
  absl::Status printed;
  const absl::Status read = client.Tail(request, configured, [&printed](std::string_view lines) {
    printed = Print(lines);
    return printed.ok();
  });
  if (absl::IsNotFound(read) && !configured) return UnknownFlow(config, flow);
  RETURN_IF_ERROR(read);
  return absl::IsCancelled(printed) ? absl::OkStatus() : printed;
}

absl::Status ShowStatus(const config::Config& config, bool as_json) {
  ASSIGN_OR_RETURN(const auto client, AdminClient::Connect(config, Use::kRead));
  ASSIGN_OR_RETURN(const v1::StatusResponse status, client.Status());
  return as_json ? PrintJson(status) : Print(StatusTables(status));
}

absl::Status RetireNode(const config::Config& config, const std::string& node) {
  ASSIGN_OR_RETURN(const auto client, AdminClient::Connect(config, Use::kChange));
  RETURN_IF_ERROR(client.RetireNode(node));
  return Print(absl::StrCat("retired ", node, "\n"));
}

absl::Status SkipGap(const config::Config& config, const std::string& target) {
  ASSIGN_OR_RETURN(const auto client, AdminClient::Connect(config, Use::kChange));
  ASSIGN_OR_RETURN(const v1::SkipGapResponse response, client.SkipGap(target));
  return Print(absl::StrCat("going on past the gap: ", absl::StrJoin(response.tasks(), ", "), "\n"));
}

absl::Status RemoveFlow(const config::Config& config, const std::string& flow) {
  ASSIGN_OR_RETURN(const auto client, AdminClient::Connect(config, Use::kChange));
  absl::Status status = client.RemoveFlow(flow);
  if (absl::IsFailedPrecondition(status) && !HasFlow(config, flow)) {
    std::this_thread::sleep_for(kReloadDelay);
    status = client.RemoveFlow(flow);
  }
  RETURN_IF_ERROR(status);
  return Print(absl::StrCat("removed ", flow, "\n"));
}

}  // namespace oncelog::cli
