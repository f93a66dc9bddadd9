#pragma once

#include <span>

#include "stream/kafka_client.h"

namespace oncelog::stream::kafka {

// Log::Ensure for Kafka: creates what is missing, and checks the shape and settings of every topic.
absl::Status EnsureTopics(rd_kafka_t* client, const KafkaOptions& options, std::span<const Spec> specs);

}  // namespace oncelog::stream::kafka
