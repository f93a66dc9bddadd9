#include "stream/kafka_client.h"

#include <syslog.h>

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

// While a broker is away, every client says so many times a second.
bool IsRepeat(const std::string& facility) {
  static std::mutex mutex;
  static auto& quiet_until = *new std::map<std::string, SteadyTime>;  // Clients may log while the process exits.
  const SteadyTime now = Clock::System().Steady();
  const std::scoped_lock lock(mutex);
  if (now < quiet_until[facility]) return true;
  quiet_until[facility] = now + 5s;
  return false;
}

// A call that finds no broker says no more than that. Why, such as a refused password, is only in a log line.
class ConnectionFailure {
 public:
  static ConnectionFailure& Last() {
    static auto& last = *new ConnectionFailure;  // Clients may log while the process exits.
    return last;
  }

  // Without the thread and the timing, which would make each repeat look like a new error.
  void Note(std::string_view line) {
    if (line.starts_with('[')) line.remove_prefix(line.find(' ') + 1);
    const std::scoped_lock lock(mutex_);
    cause_ = line.substr(0, line.rfind(" (after "));
    noted_at_ = Clock::System().Steady();
  }

  // The client repeats a line only every half minute.
  std::string Explain(std::string_view error) const {
    const std::scoped_lock lock(mutex_);
    if (cause_.empty() || Clock::System().Steady() > noted_at_ + 1min) return std::string(error);
    return absl::StrCat(error, " (", cause_, ")");
  }

 private:
  mutable std::mutex mutex_;
  std::string cause_;
  SteadyTime noted_at_;
};

void ExitAtOnce(int code, void* /*unused*/) {
  std::ignore = std::fflush(nullptr);
  std::_Exit(code);
}

void LogLine(const rd_kafka_t* /*client*/, int level, const char* facility, const char* text) {
  if (std::string_view(facility) == "FAIL") ConnectionFailure::Last().Note(text);
  // One set of settings serves producers and consumers, and each would list those meant for the other.
  if (std::string_view(facility) == "CONFWARN" || (level <= LOG_WARNING && IsRepeat(facility))) return;
  (level <= LOG_WARNING ? logging::Warn : logging::Info)("kafka client", {{"facility", facility}, {"detail", text}});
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

absl::Status ToStatus(rd_kafka_resp_err_t code, std::string_view detail) {
  if (code == RD_KAFKA_RESP_ERR_NO_ERROR) return absl::OkStatus();
  const std::string_view message = detail.empty() ? rd_kafka_err2str(code) : detail;
  switch (code) {
    case RD_KAFKA_RESP_ERR__FENCED:
    case RD_KAFKA_RESP_ERR_PRODUCER_FENCED:
    case RD_KAFKA_RESP_ERR_INVALID_PRODUCER_EPOCH:
      return absl::AbortedError(message);
    case RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET:
    case RD_KAFKA_RESP_ERR__LOG_TRUNCATION:
    case RD_KAFKA_RESP_ERR_OFFSET_OUT_OF_RANGE:
      return absl::OutOfRangeError(message);
    case RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC:
    case RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION:
    case RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART:
      return absl::NotFoundError(message);
    case RD_KAFKA_RESP_ERR__TRANSPORT:
    case RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN:
      return absl::UnavailableError(ConnectionFailure::Last().Explain(message));
    default:
      return absl::UnavailableError(message);
  }
}

absl::Status ToStatus(rd_kafka_error_t* error) {
  const Owned<rd_kafka_error_t, rd_kafka_error_destroy> owned(error);
  return owned ? ToStatus(rd_kafka_error_code(error), rd_kafka_error_string(error)) : absl::OkStatus();
}

}  // namespace kafka
}  // namespace oncelog::stream
