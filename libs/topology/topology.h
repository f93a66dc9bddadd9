// The names and shapes of an install's streams and tasks.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "config/config.h"
#include "stream/log.h"

namespace oncelog::topology {

inline const std::string kIngest = "ingest";
inline const std::string kRoutes = "routes";
inline const std::string kCheckpoints = "checkpoints";
inline const std::string kLedger = "ledger";
inline const std::string kDead = "dead";
inline const std::string kResolved = "resolved";  // The dead letters that have been replayed.
inline const std::string kMarks = "marks";
inline const std::string kCatalog = "catalog";
// Beside the pools: the events of `verify`, and what access rejected.
inline const std::string kSystemPool = "pool.system";
// Only the monitor writes these and the grey streams, and the exact path reads none of them.
inline const std::string kVip = "vip";
inline const std::string kCohorts = "cohorts";

constexpr int kCheckpointPartitions = 4;

// The built-in flow that reads kSystemPool. Every flow and filter process takes part in it.
inline const std::string kSystemFlow = "_system";
config::Flow SystemFlow();

std::string Pool(int number);
std::string OwnStream(int number);
std::string Staged(std::string_view flow);
std::string Changelog(std::string_view flow);
std::string Queue(std::string_view flow);
std::string Replays(std::string_view flow);
std::string Keyed(std::string_view flow);
std::string JoinTable(std::string_view flow);
std::string Grey(std::string_view rule);

int PoolOf(std::string_view event_name, int pools);

// A task is one stage working on one partition. Its name is also its writer id and the key of its checkpoint.
std::string RelayTask(std::string_view node);
std::string FanoutTask(int partition);
std::string FlowTask(std::string_view flow, int partition);
std::string FilterTask(std::string_view flow, int partition);
std::string JoinTask(std::string_view flow, int partition);
std::string WebhookTask(std::string_view flow, int partition);
std::string ArchiveTask(std::string_view flow, int partition);
std::string ArchiveReplayTask(std::string_view flow);
// Only a writer id: the monitor keeps no checkpoint.
std::string MonitorTask(int partition);
// The flow that a task belongs to; empty for relay, fanout and aggregate tasks.
std::string_view FlowOfTask(std::string_view task);

// Whether `config` still runs `task`, so that the embedded log must keep what it has not read.
bool IsConfigured(const config::Config& config, std::string_view task);
// The same for a task whose name starts with `aggregate.`.
bool IsConfiguredAggregate(const config::Config& config, std::string_view task);

// For a process whose configuration is older than a split of `flow`.
absl::Status HasMorePartitions(const config::Flow& flow);

// The streams that all flows share, those of one flow, and all that `config` needs, the system flow's included.
std::vector<stream::Spec> SharedStreams(const config::Fanout& fanout);
std::vector<stream::Spec> FlowStreams(const config::Flow& flow, const config::Fanout& fanout);
std::vector<stream::Spec> AllStreams(const config::Config& config);

std::vector<stream::Spec> AggregateStreams(const config::Config& config);
// Whatever its settings were.
std::vector<std::string> PossibleStreamsOf(std::string_view flow);

stream::Spec GreyStream(const config::Fanout& fanout, std::string_view rule);
// None for a monitor that only watches rates.
std::vector<stream::Spec> MonitorStreams(const config::Fanout& fanout, const config::Monitor& monitor);

}  // namespace oncelog::topology
