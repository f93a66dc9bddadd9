#pragma once

#include <map>
#include <memory>
#include <string>

#include "stream/log.h"

namespace oncelog::stream {

struct KafkaOptions {
  std::string topic_prefix = "oncelog";
  std::map<std::string, std::string> client;  // librdkafka settings.
  Duration retention = std::chrono::days(7);
  bool create_topics = true;
  int replicas = 0;  // 0: three, or as many as there are brokers.
  bool broker_sync = true;
};

// InvalidArgument if librdkafka refuses the setting, or if the promise depends on it and so users may not set it.
absl::Status CheckKafkaSetting(const std::string& name, const std::string& value);

// InvalidArgument if no client can be made of the settings together, as when a file is missing. Asks no broker.
absl::Status CheckKafkaClient(KafkaOptions options);

// The settings that the topic of `spec` needs when it has that many replicas.
std::map<std::string, std::string> TopicSettings(const Spec& spec, const KafkaOptions& options, int replicas);

// The partition that Java clients choose for this key.
int PartitionOfKey(std::string_view key, int partitions);

// Does not wait for a broker.
absl::StatusOr<std::unique_ptr<Log>> OpenKafka(KafkaOptions options);

}  // namespace oncelog::stream
