#include "stream/kafka_admin.h"

#include <algorithm>

#include "absl/strings/str_cat.h"

namespace oncelog::stream::kafka {
namespace {

using Event = Owned<rd_kafka_event_t, rd_kafka_event_destroy>;
using Resource = Owned<rd_kafka_ConfigResource_t, rd_kafka_ConfigResource_destroy>;

constexpr int kAdminTimeoutMs = 8'000;

std::string_view OrEmpty(const char* text) { return text == nullptr ? "" : text; }

// Sends a request about `items` and waits for its answer.
template <class Send, class Item>
absl::StatusOr<Event> Call(rd_kafka_t* client, Send send, const std::vector<Item>& items) {
  std::vector<typename Item::pointer> pointers;
  pointers.reserve(items.size());
  for (const Item& item : items) pointers.push_back(item.get());
  const Owned<rd_kafka_AdminOptions_t, rd_kafka_AdminOptions_destroy> options(
      rd_kafka_AdminOptions_new(client, RD_KAFKA_ADMIN_OP_ANY));
  rd_kafka_AdminOptions_set_request_timeout(options.get(), kAdminTimeoutMs, nullptr, 0);
  const Queue answers(rd_kafka_queue_new(client));
  send(client, pointers.data(), pointers.size(), options.get(), answers.get());
  Event event(rd_kafka_queue_poll(answers.get(), -1));
  if (!event) return absl::UnavailableError("Kafka gave no answer");
  RETURN_IF_ERROR(ToStatus(rd_kafka_event_error(event.get()), OrEmpty(rd_kafka_event_error_string(event.get()))));
  return event;
}

template <class Get>
auto ListOf(Get get, const auto* owner) {
  std::size_t count = 0;
  auto* items = get(owner, &count);
  return std::span(items, count);
}

absl::Status CheckTopics(std::span<const rd_kafka_topic_result_t*> results, rd_kafka_resp_err_t tolerated) {
  for (const rd_kafka_topic_result_t* result : results) {
    const rd_kafka_resp_err_t code = rd_kafka_topic_result_error(result);
    if (code == tolerated) continue;
    RETURN_IF_ERROR(
        While(rd_kafka_topic_result_name(result), ToStatus(code, OrEmpty(rd_kafka_topic_result_error_string(result)))));
  }
  return absl::OkStatus();
}

absl::Status CheckResource(const rd_kafka_ConfigResource_t* resource) {
  return While(
      rd_kafka_ConfigResource_name(resource),
      ToStatus(rd_kafka_ConfigResource_error(resource), OrEmpty(rd_kafka_ConfigResource_error_string(resource))));
}

}  // namespace

absl::StatusOr<Cluster> DescribeCluster(rd_kafka_t* client) {
  const rd_kafka_metadata_t* answer = nullptr;
  RETURN_IF_ERROR(
      While("cannot reach Kafka", ToStatus(rd_kafka_metadata(client, 1, nullptr, &answer, kRequestTimeoutMs))));
  const Owned<const rd_kafka_metadata_t, rd_kafka_metadata_destroy> metadata(answer);
  Cluster cluster{.brokers = metadata->broker_cnt};
  for (const rd_kafka_metadata_topic_t& topic : std::span(metadata->topics, metadata->topic_cnt)) {
    if (topic.partition_cnt == 0) continue;
    const auto fewest = std::ranges::min(std::span(topic.partitions, topic.partition_cnt), {},
                                         &rd_kafka_metadata_partition_t::replica_cnt);
    cluster.topics[topic.topic] = {.partitions = topic.partition_cnt, .replicas = fewest.replica_cnt};
  }
  return cluster;
}

absl::Status CreateTopics(rd_kafka_t* client, const std::vector<NewTopic>& topics) {
  std::vector<Owned<rd_kafka_NewTopic_t, rd_kafka_NewTopic_destroy>> items;
  for (const NewTopic& topic : topics) {
    items.emplace_back(
        rd_kafka_NewTopic_new(topic.name.c_str(), topic.shape.partitions, topic.shape.replicas, nullptr, 0));
    if (!items.back()) return absl::InvalidArgumentError(absl::StrCat(topic.name, " has an impossible shape"));
    for (const auto& [name, value] : topic.settings) {
      rd_kafka_NewTopic_set_config(items.back().get(), name.c_str(), value.c_str());
    }
  }
  ASSIGN_OR_RETURN(const Event event, Call(client, rd_kafka_CreateTopics, items));
  return CheckTopics(ListOf(rd_kafka_CreateTopics_result_topics, event.get()), RD_KAFKA_RESP_ERR_TOPIC_ALREADY_EXISTS);
}

absl::Status GrowTopic(rd_kafka_t* client, const std::string& topic, int partitions) {
  std::vector<Owned<rd_kafka_NewPartitions_t, rd_kafka_NewPartitions_destroy>> items;
  items.emplace_back(rd_kafka_NewPartitions_new(topic.c_str(), partitions, nullptr, 0));
  ASSIGN_OR_RETURN(const Event event, Call(client, rd_kafka_CreatePartitions, items));
  // Another process may have been quicker.
  return CheckTopics(ListOf(rd_kafka_CreatePartitions_result_topics, event.get()),
                     RD_KAFKA_RESP_ERR_INVALID_PARTITIONS);
}

absl::Status DeleteTopic(rd_kafka_t* client, const std::string& topic) {
  std::vector<Owned<rd_kafka_DeleteTopic_t, rd_kafka_DeleteTopic_destroy>> items;
  items.emplace_back(rd_kafka_DeleteTopic_new(topic.c_str()));
  ASSIGN_OR_RETURN(const Event event, Call(client, rd_kafka_DeleteTopics, items));
  return CheckTopics(ListOf(rd_kafka_DeleteTopics_result_topics, event.get()), RD_KAFKA_RESP_ERR_NO_ERROR);
}

absl::Status DeleteRecords(rd_kafka_t* client, const std::string& topic, int partition, Offset before) {
  const PartitionList cut(rd_kafka_topic_partition_list_new(1));
  rd_kafka_topic_partition_list_add(cut.get(), topic.c_str(), partition)->offset = std::to_underlying(before);
  std::vector<Owned<rd_kafka_DeleteRecords_t, rd_kafka_DeleteRecords_destroy>> items;
  items.emplace_back(rd_kafka_DeleteRecords_new(cut.get()));
  ASSIGN_OR_RETURN(const Event event, Call(client, rd_kafka_DeleteRecords, items));
  const rd_kafka_topic_partition_list_t* results = rd_kafka_DeleteRecords_result_offsets(event.get());
  for (const auto& result : std::span(results->elems, results->cnt)) RETURN_IF_ERROR(ToStatus(result.err));
  return absl::OkStatus();
}

absl::StatusOr<std::map<std::string, Settings>> DescribeSettings(rd_kafka_t* client,
                                                                 const std::vector<std::string>& topics) {
  std::vector<Resource> items;
  items.reserve(topics.size());
  for (const std::string& topic : topics) {
    items.emplace_back(rd_kafka_ConfigResource_new(RD_KAFKA_RESOURCE_TOPIC, topic.c_str()));
  }
  ASSIGN_OR_RETURN(const Event event, Call(client, rd_kafka_DescribeConfigs, items));
  std::map<std::string, Settings> found;
  for (const auto* resource : ListOf(rd_kafka_DescribeConfigs_result_resources, event.get())) {
    RETURN_IF_ERROR(CheckResource(resource));
    Settings& settings = found[rd_kafka_ConfigResource_name(resource)];
    for (const auto* entry : ListOf(rd_kafka_ConfigResource_configs, resource)) {
      settings[rd_kafka_ConfigEntry_name(entry)] = OrEmpty(rd_kafka_ConfigEntry_value(entry));
    }
  }
  return found;
}

absl::Status ChangeSetting(rd_kafka_t* client, const std::string& topic, const std::string& name,
                           const std::string& value) {
  std::vector<Resource> items;
  items.emplace_back(rd_kafka_ConfigResource_new(RD_KAFKA_RESOURCE_TOPIC, topic.c_str()));
  RETURN_IF_ERROR(ToStatus(rd_kafka_ConfigResource_add_incremental_config(
      items[0].get(), name.c_str(), RD_KAFKA_ALTER_CONFIG_OP_TYPE_SET, value.c_str())));
  ASSIGN_OR_RETURN(const Event event, Call(client, rd_kafka_IncrementalAlterConfigs, items));
  for (const auto* resource : ListOf(rd_kafka_IncrementalAlterConfigs_result_resources, event.get())) {
    RETURN_IF_ERROR(CheckResource(resource));
  }
  return absl::OkStatus();
}

}  // namespace oncelog::stream::kafka
