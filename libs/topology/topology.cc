#include "topology/topology.h"

#include <algorithm>
#include <array>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "config/archive.h"
#include "event/entry.h"

namespace oncelog::topology {

using stream::Keep;
using stream::Spec;

constexpr std::string_view kArchiveReplay = "replay.archive.";

config::Flow SystemFlow() {
  return {.name = kSystemFlow,
          .selection = {.events = {"*"}, .sources = {std::string(event::kVerifySource)}},
          .partitions = 1};
}

std::string Pool(int number) { return absl::StrCat("pool.", number); }
std::string OwnStream(int number) { return absl::StrCat("event.", number); }
std::string Staged(std::string_view flow) { return absl::StrCat("staged.", flow); }
std::string Changelog(std::string_view flow) { return absl::StrCat("dedup.", flow); }
std::string Queue(std::string_view flow) { return absl::StrCat("queue.", flow); }
std::string Replays(std::string_view flow) { return absl::StrCat("replay.", flow); }
std::string Keyed(std::string_view flow) { return absl::StrCat("keyed.", flow); }
std::string JoinTable(std::string_view flow) { return absl::StrCat("table.", flow); }
std::string Grey(std::string_view rule) { return absl::StrCat("grey.", rule); }

int PoolOf(std::string_view event_name, int pools) {
  return static_cast<int>(StableHash(event_name) % static_cast<unsigned>(pools));
}

std::string RelayTask(std::string_view node) { return absl::StrCat("relay.", node); }
std::string FanoutTask(int partition) { return absl::StrCat("fanout.", partition); }
std::string FlowTask(std::string_view flow, int partition) { return absl::StrCat("flow.", flow, ".", partition); }
std::string FilterTask(std::string_view flow, int partition) { return absl::StrCat("filter.", flow, ".", partition); }
std::string JoinTask(std::string_view flow, int partition) { return absl::StrCat("join.", flow, ".", partition); }
std::string WebhookTask(std::string_view flow, int partition) { return absl::StrCat("webhook.", flow, ".", partition); }
std::string ArchiveTask(std::string_view flow, int partition) { return absl::StrCat("archive.", flow, ".", partition); }
std::string ArchiveReplayTask(std::string_view flow) { return absl::StrCat(kArchiveReplay, flow); }
std::string MonitorTask(int partition) { return absl::StrCat("monitor.", partition); }

std::string_view FlowOfTask(std::string_view task) {
  static constexpr std::array<std::string_view, 5> kStages = {"flow", "join", "filter", "webhook", "archive"};
  if (absl::ConsumePrefix(&task, kArchiveReplay)) return task;
  if (!task.contains('.') || !std::ranges::contains(kStages, task.substr(0, task.find('.')))) return {};
  task.remove_prefix(task.find('.') + 1);
  return task.substr(0, task.find('.'));
}

bool IsConfigured(const config::Config& config, std::string_view task) {
  if (task.starts_with("aggregate.")) return IsConfiguredAggregate(config, task);
  const std::string_view name = FlowOfTask(task);
  if (name.empty() || name == kSystemFlow) return true;
  const auto flow = std::ranges::find(config.flows, name, &config::Flow::name);
  if (flow == config.flows.end()) return false;
  if (task.starts_with("archive.")) return config.archive && config.archive->flow == name;
  return !task.starts_with("webhook.") || flow->webhook;
}

absl::Status HasMorePartitions(const config::Flow& flow) {
  return absl::FailedPreconditionError(absl::StrCat("flow ", flow.name, " has been split into more than the ",
                                                    flow.partitions, " partitions configured here"));
}

std::vector<Spec> SharedStreams(const config::Fanout& fanout) {
  std::vector<Spec> specs = {
      {.name = kIngest, .partitions = fanout.partitions},
      {.name = kRoutes, .keep = Keep::kLatestPerKey},
      {.name = kCheckpoints, .partitions = kCheckpointPartitions, .keep = Keep::kLatestPerKey},
      {.name = kLedger, .compress = true},
      {.name = kDead, .compress = true},
      {.name = kResolved, .compress = true},
      {.name = kMarks, .keep = Keep::kLatestPerKey},
      {.name = kCatalog, .keep = Keep::kUntilTrimmed, .compress = true},
      {.name = kSystemPool, .partitions = fanout.partitions},
  };
  for (int i = 0; i < fanout.pools; ++i) specs.push_back({.name = Pool(i), .partitions = fanout.partitions});
  for (int i = 0; i < fanout.own_streams; ++i) specs.push_back({.name = OwnStream(i), .partitions = fanout.partitions});
  return specs;
}

std::vector<Spec> FlowStreams(const config::Flow& flow, const config::Fanout& fanout) {
  std::vector<Spec> specs = {
      {.name = Staged(flow.name), .partitions = flow.partitions, .may_grow = true},
      {.name = Changelog(flow.name), .partitions = flow.partitions, .keep = Keep::kUntilTrimmed, .may_grow = true},
      {.name = Queue(flow.name), .partitions = flow.partitions, .compress = true, .may_grow = true},
  };
  if (flow.name != kSystemFlow) specs.push_back({.name = Replays(flow.name)});
  if (flow.join) {
    specs.push_back({.name = Keyed(flow.name), .partitions = fanout.partitions});
    specs.push_back(
        {.name = JoinTable(flow.name), .partitions = fanout.partitions, .keep = Keep::kUntilTrimmed, .compress = true});
  }
  return specs;
}

std::vector<std::string> PossibleStreamsOf(std::string_view flow) {
  return {Staged(flow), Changelog(flow), Queue(flow), Replays(flow), Keyed(flow), JoinTable(flow)};
}

std::vector<Spec> AllStreams(const config::Config& config) {
  std::vector<Spec> specs = SharedStreams(config.fanout);
  std::vector<config::Flow> flows = config.flows;
  flows.push_back(SystemFlow());
  for (const config::Flow& flow : flows) {
    for (Spec& spec : FlowStreams(flow, config.fanout)) specs.push_back(std::move(spec));
  }
  for (Spec& spec : AggregateStreams(config)) specs.push_back(std::move(spec));
  for (Spec& spec : MonitorStreams(config.fanout, config.monitor)) specs.push_back(std::move(spec));
  return specs;
}

Spec GreyStream(const config::Fanout& fanout, std::string_view rule) {
  return {.name = Grey(rule), .partitions = fanout.partitions};
}

std::vector<Spec> MonitorStreams(const config::Fanout& fanout, const config::Monitor& monitor) {
  std::vector<Spec> specs;
  if (!monitor.vip.empty()) specs.push_back({.name = kVip, .compress = true});
  if (!monitor.grey.empty()) {
    specs.push_back({.name = kCohorts, .partitions = fanout.partitions, .keep = Keep::kUntilTrimmed, .compress = true});
  }
  for (const config::GreyRule& rule : monitor.grey) specs.push_back(GreyStream(fanout, rule.name));
  return specs;
}

}  // namespace oncelog::topology
