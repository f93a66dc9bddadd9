#include "stream/kafka_client.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <future>
#include <mutex>
#include <thread>

#include "absl/strings/str_cat.h"
#include "base/logging.h"

namespace oncelog::stream {
namespace {

using Conf = kafka::Owned<rd_kafka_conf_t, rd_kafka_conf_destroy>;

constexpr auto kReservedSettings = std::to_array<std::string_view>({
    "acks",
    "request.required.acks",
    "allow.auto.create.topics",
    "auto.commit.enable",
    "auto.offset.reset",
    "check.crcs",
    "enable.auto.commit",
    "enable.idempotence",
    "enable.partition.eof",
    "group.id",
    "group.instance.id",
    "group.protocol",
    "isolation.level",
    "message.max.bytes",
    "partition.assignment.strategy",
    "transactional.id",
});

absl::Status Set(rd_kafka_conf_t* conf, const std::string& name, const std::string& value) {
  std::array<char, 512> problem{};
  if (rd_kafka_conf_set(conf, name.c_str(), value.c_str(), problem.data(), problem.size()) == RD_KAFKA_CONF_OK) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(problem.data());
}

void ExitAtOnce(int code, void* /*unused*/) {
  std::ignore = std::fflush(nullptr);
  std::_Exit(code);
}

}  // namespace

absl::Status CheckKafkaSetting(const std::string& name, const std::string& value) {
  const std::string_view bare = std::string_view(name).substr(name.starts_with("topic.") ? 6 : 0);
  if (std::ranges::contains(kReservedSettings, bare)) {
    return absl::InvalidArgumentError(absl::StrCat(name, " cannot be set: exactly-once delivery depends on it"));
  }
  return Set(Conf(rd_kafka_conf_new()).get(), name, value);
}

absl::Status CheckKafkaClient(KafkaOptions options) {
  options.client.erase("bootstrap.servers");
  options.client.erase("metadata.broker.list");
  return kafka::MakeClient(options, {.type = RD_KAFKA_PRODUCER}).status();
}

namespace kafka {

absl::StatusOr<Client> MakeClient(const KafkaOptions& options, const ClientRole& role) {
  const Settings common = {
      {"client.id", "oncelog"},
      {"log_level", "4"},
      {"allow.auto.create.topics", "false"},
      {"enable.metrics.push", "false"},
      {"message.max.bytes", absl::StrCat(kMessageBytesMax)},
      {"reconnect.backoff.max.ms", "2000"},
      {"retry.backoff.ms", "10"},
      {"socket.keepalive.enable", "true"},
      {"socket.nagle.disable", "true"},
      {"socket.timeout.ms", "9000"},
  };
  Conf conf(rd_kafka_conf_new());
  for (const Settings* settings : {&common, &role.tuning, &options.client, &role.required}) {
    for (const auto& [name, value] : *settings) RETURN_IF_ERROR(Set(conf.get(), name, value));
  }
  rd_kafka_conf_set_log_cb(conf.get(), LogLine);
  role.add_callbacks(conf.get());
  std::array<char, 512> problem{};
  Client client(rd_kafka_new(role.type, conf.get(), problem.data(), problem.size()));
  if (!client) return absl::InvalidArgumentError(absl::StrCat("kafka.client: ", problem.data()));
  std::ignore = conf.release();  // The client owns it now.
  return client;
}

void DestroyOrAbandon(Client client) {
  if (!client) return;
  std::packaged_task<void()> destroy([doomed = std::move(client)] mutable { doomed.reset(); });
  const std::future<void> destroyed = destroy.get_future();
  std::thread(std::move(destroy)).detach();
  if (destroyed.wait_for(2s) == std::future_status::ready) return;
  logging::Warn("left a Kafka client that does not end");
  // One that is only slow would still be using OpenSSL while that cleans up at the exit.
  static std::once_flag registered;
  std::call_once(registered, ::on_exit, ExitAtOnce, nullptr);
}

absl::StatusOr<int> RefreshLeaders(rd_kafka_t* client, rd_kafka_topic_t* topic) {
  const rd_kafka_metadata_t* answer = nullptr;
  RETURN_IF_ERROR(ToStatus(rd_kafka_metadata(client, 0, topic, &answer, kRequestTimeoutMs)));
  const Owned<const rd_kafka_metadata_t, rd_kafka_metadata_destroy> metadata(answer);
  RETURN_IF_ERROR(ToStatus(metadata->topic_cnt == 1 ? metadata->topics[0].err : RD_KAFKA_RESP_ERR__BAD_MSG));
  return metadata->topics[0].partition_cnt;
}

std::string Prefixed(const KafkaOptions& options, std::string_view name) {
  return absl::StrCat(options.topic_prefix, ".", name);
}

}  // namespace kafka
}  // namespace oncelog::stream
