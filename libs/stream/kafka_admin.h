// Kafka's admin requests as blocking calls. Private to this library. Thread-safe.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "stream/kafka_client.h"

namespace oncelog::stream::kafka {

struct TopicShape {
  int partitions = 0;
  int replicas = 0;
};

struct Cluster {
  int brokers = 0;
  std::map<std::string, TopicShape> topics;
};

struct NewTopic {
  std::string name;
  TopicShape shape;
  Settings settings;
};

absl::StatusOr<Cluster> DescribeCluster(rd_kafka_t* client);
// A topic that someone else has just created counts as created.
absl::Status CreateTopics(rd_kafka_t* client, const std::vector<NewTopic>& topics);
absl::Status GrowTopic(rd_kafka_t* client, const std::string& topic, int partitions);
absl::Status DeleteTopic(rd_kafka_t* client, const std::string& topic);
absl::Status DeleteRecords(rd_kafka_t* client, const std::string& topic, int partition, Offset before);
absl::StatusOr<std::map<std::string, Settings>> DescribeSettings(rd_kafka_t* client,
                                                                 const std::vector<std::string>& topics);
absl::Status ChangeSetting(rd_kafka_t* client, const std::string& topic, const std::string& name,
                           const std::string& value);

}  // namespace oncelog::stream::kafka
