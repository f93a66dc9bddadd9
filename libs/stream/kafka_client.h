// Making, owning and ending librdkafka's clients. Private to this library.
#pragma once

#include <librdkafka/rdkafka.h>

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "stream/kafka.h"
#include "stream/kafka_errors.h"

namespace oncelog::stream::kafka {

constexpr int kRequestTimeoutMs = 5'000;
// Room for the batch and record headers around the largest record.
constexpr std::size_t kMessageBytesMax = kRecordBytesMax + kMiB;

template <auto Destroy>
struct Deleter {
  template <class T>
  void operator()(T* object) const {
    Destroy(object);
  }
};
template <class T, auto Destroy>
using Owned = std::unique_ptr<T, Deleter<Destroy>>;

using Client = Owned<rd_kafka_t, rd_kafka_destroy>;
using Topic = Owned<rd_kafka_topic_t, rd_kafka_topic_destroy>;
using Queue = Owned<rd_kafka_queue_t, rd_kafka_queue_destroy>;
using PartitionList = Owned<rd_kafka_topic_partition_list_t, rd_kafka_topic_partition_list_destroy>;
using Settings = std::map<std::string, std::string>;

struct ClientRole {
  rd_kafka_type_t type;
  Settings tuning;    // The user's settings override these.
  Settings required;  // These override the user's.
  std::function<void(rd_kafka_conf_t*)> add_callbacks = [](rd_kafka_conf_t*) {};
};

absl::StatusOr<Client> MakeClient(const KafkaOptions& options, const ClientRole& role);

// Destroying a client that was fetching can deadlock within librdkafka, so this waits only a moment for it.
// Only for a client that will call nothing back that may go.
void DestroyOrAbandon(Client client);

// Asks the cluster now who leads the topic's partitions, and returns their number. NotFound if there is no such topic.
absl::StatusOr<int> RefreshLeaders(rd_kafka_t* client, rd_kafka_topic_t* topic);

// Topics, writer ids and groups all live under the prefix.
std::string Prefixed(const KafkaOptions& options, std::string_view name);

// `fetch_wait` is how long the broker holds a fetch that finds nothing.
std::unique_ptr<Reader> OpenReader(const KafkaOptions& options, Duration fetch_wait);
absl::StatusOr<std::unique_ptr<Writer>> OpenWriter(const KafkaOptions& options, const std::string& id,
                                                   std::function<bool(const std::string& stream)> compresses);
absl::StatusOr<std::unique_ptr<Membership>> Join(const KafkaOptions& options, const std::string& group,
                                                 const std::string& stream, Log::OnAssignment on_assignment);

}  // namespace oncelog::stream::kafka
