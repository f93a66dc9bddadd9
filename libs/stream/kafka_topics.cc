#include "stream/kafka_topics.h"

#include <algorithm>
#include <limits>
#include <thread>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "stream/kafka_admin.h"

namespace oncelog::stream {

std::map<std::string, std::string> TopicSettings(const Spec& spec, const KafkaOptions& options, int replicas) {
  kafka::Settings settings = {
      {"cleanup.policy", spec.keep == Keep::kLatestPerKey ? "compact" : "delete"},
      {"max.message.bytes", absl::StrCat(kafka::kMessageBytesMax)},
      {"min.insync.replicas", replicas >= 3 ? "2" : "1"},
      {"unclean.leader.election.enable", "false"},
  };
  // Kafka acknowledges before it syncs, and relies on replicas to survive a power cut.
  if (replicas < 3 && options.broker_sync) settings["flush.messages"] = "1";
  if (spec.keep == Keep::kLatestPerKey) {
    // Small segments get compacted soon, which keeps a task's start quick.
    settings["segment.bytes"] = absl::StrCat(16 * kMiB);
    settings["min.compaction.lag.ms"] = "60000";
  } else {
    settings["retention.ms"] = spec.keep == Keep::kUntilTrimmed ? "-1" : absl::StrCat(options.retention / 1ms);
    settings["retention.bytes"] = "-1";
  }
  return settings;
}

namespace kafka {
namespace {

constexpr int kSafeReplicas = 3;

// -1 stands for no limit.
std::int64_t AsLimit(std::string_view text) {
  std::int64_t number = 0;
  if (!absl::SimpleAtoi(text, &number)) return 0;
  return number < 0 ? std::numeric_limits<std::int64_t>::max() : number;
}

bool IsSafe(std::string_view setting, std::string_view found, std::string_view wanted) {
  if (setting == "segment.bytes" || setting == "min.compaction.lag.ms") return true;
  if (setting == "max.message.bytes" || setting == "min.insync.replicas" || setting.starts_with("retention.")) {
    return AsLimit(found) >= AsLimit(wanted);
  }
  return found == wanted;
}

std::vector<Spec> Missing(const Cluster& cluster, const KafkaOptions& options, std::span<const Spec> specs) {
  std::vector<Spec> missing;
  std::ranges::copy_if(specs, std::back_inserter(missing),
                       [&](const Spec& spec) { return !cluster.topics.contains(Prefixed(options, spec.name)); });
  return missing;
}

std::vector<Spec> TooSmall(const Cluster& cluster, const KafkaOptions& options, std::span<const Spec> specs) {
  std::vector<Spec> small;
  std::ranges::copy_if(specs, std::back_inserter(small), [&](const Spec& spec) {
    const auto topic = cluster.topics.find(Prefixed(options, spec.name));
    return options.create_topics && spec.may_grow && topic != cluster.topics.end() &&
           topic->second.partitions < spec.partitions;
  });
  return small;
}

absl::StatusOr<int> ChooseReplicas(rd_kafka_t* client, const KafkaOptions& options) {
  if (options.replicas > 0) return options.replicas;
  // A cluster that is still starting looks smaller than it is. It opens no transaction until it has enough brokers
  // for its own transaction log, so count after opening one.
  RETURN_IF_ERROR(OpenWriter(options, absl::StrCat("setup.", RandomId()), nullptr).status());
  ASSIGN_OR_RETURN(const Cluster cluster, DescribeCluster(client));
  return std::min(kSafeReplicas, cluster.brokers);
}

absl::Status Create(rd_kafka_t* client, const KafkaOptions& options, const std::vector<Spec>& specs) {
  if (!options.create_topics) {
    const auto name = [&](std::string* out, const Spec& spec) { *out += Prefixed(options, spec.name); };
    return absl::FailedPreconditionError(
        absl::StrCat("kafka.create_topics is off and these topics are missing: ", absl::StrJoin(specs, ", ", name),
                     "; `oncelog check` lists their settings"));
  }
  ASSIGN_OR_RETURN(const int replicas, ChooseReplicas(client, options));
  std::vector<NewTopic> topics;
  topics.reserve(specs.size());
  for (const Spec& spec : specs) {
    topics.push_back({.name = Prefixed(options, spec.name),
                      .shape = {.partitions = spec.partitions, .replicas = replicas},
                      .settings = TopicSettings(spec, options, replicas)});
  }
  return While("cannot create topics (`oncelog check` lists those to ask for)", CreateTopics(client, topics));
}

absl::Status Check(rd_kafka_t* client, const KafkaOptions& options, const Spec& spec, TopicShape shape,
                   Settings& found) {
  const std::string topic = Prefixed(options, spec.name);
  if (shape.partitions != spec.partitions) {
    return absl::FailedPreconditionError(absl::StrCat("topic ", topic, " has ", shape.partitions,
                                                      " partitions, but the configuration needs ", spec.partitions));
  }
  for (const auto& [name, wanted] : TopicSettings(spec, options, shape.replicas)) {
    if (IsSafe(name, found[name], wanted)) continue;
    if (name != "retention.ms" || spec.keep != Keep::kForRetention || !options.create_topics) {
      return absl::FailedPreconditionError(
          absl::StrCat("topic ", topic, " has ", name, "=", found[name], ", but needs ", wanted));
    }
    RETURN_IF_ERROR(While("cannot raise retention.ms", ChangeSetting(client, topic, name, wanted)));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status EnsureTopics(rd_kafka_t* client, const KafkaOptions& options, std::span<const Spec> specs) {
  ASSIGN_OR_RETURN(Cluster cluster, DescribeCluster(client));
  if (const auto missing = Missing(cluster, options, specs); !missing.empty()) {
    RETURN_IF_ERROR(Create(client, options, missing));
  }
  for (const Spec& spec : TooSmall(cluster, options, specs)) {
    RETURN_IF_ERROR(While("cannot add partitions", GrowTopic(client, Prefixed(options, spec.name), spec.partitions)));
  }
  for (int tries = 0; !Missing(cluster, options, specs).empty() || !TooSmall(cluster, options, specs).empty();
       ++tries) {
    if (tries == 50) return absl::UnavailableError("the brokers do not list the new topics yet");
    std::this_thread::sleep_for(100ms);
    ASSIGN_OR_RETURN(cluster, DescribeCluster(client));
  }
  std::vector<std::string> names;
  for (const Spec& spec : specs) names.push_back(Prefixed(options, spec.name));
  ASSIGN_OR_RETURN(auto settings, DescribeSettings(client, names));
  for (const Spec& spec : specs) {
    const std::string topic = Prefixed(options, spec.name);
    RETURN_IF_ERROR(Check(client, options, spec, cluster.topics[topic], settings[topic]));
  }
  return absl::OkStatus();
}

}  // namespace kafka
}  // namespace oncelog::stream
