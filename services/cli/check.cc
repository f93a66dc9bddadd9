#include "cli/check.h"

#include <array>
#include <format>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "cli/output.h"
#include "cli/setup.h"
#include "topology/topology.h"

namespace oncelog::cli {
namespace {

constexpr double kMemoryBytesPerFingerprint = 2.6;
constexpr double kDiskBytesPerFingerprint = 19;
// Fingerprints expire a quarter of a window at a time.
constexpr double kWindowsKept = 1.25;
// An event is in `ingest` and in a pool or own stream, then in each flow's staged stream and queue.
constexpr double kSharedCopies = 2;
constexpr double kCopiesPerFlow = 2;
constexpr int kUsualReplicas = 3;

std::string Rounded(double bytes) {
  constexpr std::array kUnits = {"B", "KiB", "MiB", "GiB", "TiB", "PiB"};
  std::size_t unit = 0;
  for (; bytes >= 1024 && unit + 1 < kUnits.size(); ++unit) bytes /= 1024;
  return std::format("{:.1f} {}", bytes, kUnits[unit]);
}

std::string KafkaNeeds(const config::Config& config) {
  const stream::KafkaOptions options = KafkaOptionsOf(config);
  const int replicas = options.replicas == 0 ? kUsualReplicas : options.replicas;
  const std::string prefix = options.topic_prefix + ".";
  std::vector<std::vector<std::string>> topics = {{"TOPIC", "PARTITIONS", "REPLICAS", "SETTINGS"}};
  for (const stream::Spec& spec : topology::AllStreams(config)) {
    topics.push_back({prefix + spec.name, absl::StrCat(spec.partitions), absl::StrCat(replicas),
                      absl::StrJoin(stream::TopicSettings(spec, options, replicas), ",", absl::PairFormatter("="))});
  }
  const std::string rights = Table({
      {"RESOURCE", "PREFIX", "OPERATIONS"},
      {"Topic", prefix,
       absl::StrCat("Read, Write, Describe, DescribeConfigs, Delete",
                    options.create_topics ? ", Create, Alter, AlterConfigs" : "")},
      {"TransactionalId", prefix, "Write, Describe"},
      {"Group", prefix, "Read, Describe"},
  });
  return absl::StrCat(
      options.create_topics ? "Topics, created at start" : "Topics to ask for",
      options.replicas == 0 ? " (with fewer than three brokers, set kafka.replicas and check again)" : "", ":\n",
      Table(topics), "\nACLs:\n", rights);
}

std::string EmbeddedNeeds(const config::Config& config) {
  std::vector<std::vector<std::string>> streams = {{"STREAM", "PARTITIONS"}};
  for (const stream::Spec& spec : topology::AllStreams(config)) {
    streams.push_back({spec.name, absl::StrCat(spec.partitions)});
  }
  return absl::StrCat("Streams of the embedded log in ", EmbeddedOptionsOf(config).folder.native(), ":\n",
                      Table(streams));
}

std::string SizeReport(const config::Config& config, const Traffic& traffic) {
  const Sizing size = SizeInstall(config, traffic);
  const bool fits = size.dedup_memory_bytes <= static_cast<double>(config.filter.memory_budget);
  return absl::StrCat(
      std::format("At {:.10g} events a second of {:.10g} bytes, if every flow selects every event:\n",
                  traffic.events_per_second, traffic.event_bytes),
      Table({
          {"dedup memory", Rounded(size.dedup_memory_bytes),
           absl::StrCat(fits ? "within" : "over", " filter.memory_budget, ",
                        config::FormatSize(config.filter.memory_budget), " a process",
                        fits ? "" : "; past it, look-ups go to disk")},
          {"dedup disk", Rounded(size.dedup_disk_bytes), "over all filter processes, and as a changelog in the log"},
          {"disk log", std::format("{:.1f} hours", size.disk_log_hours),
           absl::StrCat("of outage fill one node's access.disk_cap, ", config::FormatSize(config.access.disk_cap))},
          {"log", Rounded(size.log_bytes),
           absl::StrCat("over a retention of ", config::FormatDuration(config.retention), ", before compression",
                        config.kafka ? ", for each replica" : "")},
      }));
}

}  // namespace

Sizing SizeInstall(const config::Config& config, const Traffic& traffic) {
  double fingerprints = 0;
  for (const config::Flow& flow : config.flows) {
    fingerprints += traffic.events_per_second * ToSeconds(flow.dedup_window) * kWindowsKept;
  }
  const double bytes_per_second = traffic.events_per_second * traffic.event_bytes;
  const double copies = kSharedCopies + (kCopiesPerFlow * static_cast<double>(config.flows.size()));
  return {.dedup_memory_bytes = fingerprints * kMemoryBytesPerFingerprint,
          .dedup_disk_bytes = fingerprints * kDiskBytesPerFingerprint,
          .disk_log_hours = static_cast<double>(config.access.disk_cap) / bytes_per_second / ToSeconds(1h),
          .log_bytes = bytes_per_second * ToSeconds(config.retention) * copies};
}

std::string CheckReport(const config::Config& config, const Traffic& traffic) {
  return absl::StrCat("The configuration is valid. Sources: ", config.sources.size(), ", flows: ", config.flows.size(),
                      ".\n\n", config.kafka ? KafkaNeeds(config) : EmbeddedNeeds(config), "\n",
                      SizeReport(config, traffic));
}

}  // namespace oncelog::cli
