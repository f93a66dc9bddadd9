#include "stream/kafka.h"

#include <algorithm>
#include <array>
#include <mutex>
#include <thread>

#include "absl/strings/str_cat.h"
#include "stream/kafka_admin.h"
#include "stream/kafka_topics.h"

namespace oncelog::stream {
namespace {

constexpr int kLeaderTimeoutMs = 3'000;
// A new topic, or one whose leader has just moved, answers so for a moment.
constexpr std::array kLeaderIsNew = {RD_KAFKA_RESP_ERR_NOT_LEADER_FOR_PARTITION, RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE,
                                     RD_KAFKA_RESP_ERR_OFFSET_NOT_AVAILABLE, RD_KAFKA_RESP_ERR_FENCED_LEADER_EPOCH,
                                     RD_KAFKA_RESP_ERR_UNKNOWN_LEADER_EPOCH};

class KafkaLog final : public Log {
 public:
  KafkaLog(KafkaOptions options, kafka::Client admin) : options_(std::move(options)), admin_(std::move(admin)) {}

  absl::Status Ensure(std::span<const Spec> specs) override {
    {
      const std::scoped_lock lock(mutex_);
      for (const Spec& spec : specs) compresses_[spec.name] = spec.compress;
    }
    return kafka::EnsureTopics(Admin(), options_, specs);
  }

  absl::Status Remove(const std::string& stream) override { return kafka::DeleteTopic(Admin(), TopicOf(stream)); }

  absl::StatusOr<int> CountPartitions(const std::string& stream) override {
    const absl::StatusOr<int> partitions = RefreshLeaders(TopicOf(stream));
    return absl::IsNotFound(partitions.status()) ? absl::NotFoundError("there is no topic " + TopicOf(stream))
                                                 : partitions;
  }

  absl::StatusOr<Bounds> GetBounds(const Partition& partition) override {
    const std::string topic = TopicOf(partition.stream);
    std::int64_t oldest = 0;
    std::int64_t end = 0;
    const std::string action = absl::StrCat("cannot find the end of ", topic, "/", partition.index);
    for (int tries = 1;; ++tries) {
      RETURN_IF_ERROR(While(action, RefreshLeaders(topic).status()));
      const auto code =
          rd_kafka_query_watermark_offsets(Admin(), topic.c_str(), partition.index, &oldest, &end, kLeaderTimeoutMs);
      if (code == RD_KAFKA_RESP_ERR_NO_ERROR) return Bounds{.oldest = Offset{oldest}, .end = Offset{end}};
      if (!std::ranges::contains(kLeaderIsNew, code) || tries == 30) return While(action, kafka::ToStatus(code));
      std::this_thread::sleep_for(100ms);
    }
  }

  absl::Status Trim(const Partition& partition, Offset before) override {
    const std::string topic = TopicOf(partition.stream);
    RETURN_IF_ERROR(While("cannot trim " + topic, RefreshLeaders(topic).status()));
    return While("cannot trim " + topic, kafka::DeleteRecords(Admin(), topic, partition.index, before));
  }

  absl::StatusOr<std::unique_ptr<Writer>> OpenWriter(const std::string& id) override {
    return kafka::OpenWriter(options_, id, [this](const std::string& stream) {
      const std::scoped_lock lock(mutex_);
      return compresses_[stream];
    });
  }

  absl::StatusOr<std::unique_ptr<Reader>> OpenReader(Patience patience) override {
    constexpr std::array<Duration, 3> kFetchWaits = {5ms, 250ms, 1s};
    return kafka::OpenReader(options_, kFetchWaits.at(std::to_underlying(patience)));
  }

  absl::StatusOr<std::unique_ptr<Membership>> Join(const std::string& group, const std::string& stream,
                                                   OnAssignment on_assignment) override {
    return kafka::Join(options_, group, stream, std::move(on_assignment));
  }

 private:
  std::string TopicOf(const std::string& stream) const { return kafka::Prefixed(options_, stream); }

  // The client would keep asking a dead leader until its cache ran out, a quarter of an hour later.
  absl::StatusOr<int> RefreshLeaders(const std::string& name) {
    const kafka::Topic topic(rd_kafka_topic_new(Admin(), name.c_str(), nullptr));
    if (!topic) return kafka::ToStatus(rd_kafka_last_error());
    return kafka::RefreshLeaders(Admin(), topic.get());
  }

  rd_kafka_t* Admin() {
    rd_kafka_poll(admin_.get(), 0);  // Connection errors would pile up unread.
    return admin_.get();
  }

  const KafkaOptions options_;
  kafka::Client admin_;
  std::mutex mutex_;
  std::map<std::string, bool> compresses_;
};

}  // namespace

int PartitionOfKey(std::string_view key, int partitions) {
  return rd_kafka_msg_partitioner_murmur2(nullptr, key.data(), key.size(), partitions, nullptr, nullptr);
}

absl::StatusOr<std::unique_ptr<Log>> OpenKafka(KafkaOptions options) {
  // Under read_committed, a partition's end would stop at the first open transaction, below records committed since.
  ASSIGN_OR_RETURN(
      kafka::Client admin,
      kafka::MakeClient(options, {.type = RD_KAFKA_CONSUMER, .required = {{"isolation.level", "read_uncommitted"}}}));
  return std::make_unique<KafkaLog>(std::move(options), std::move(admin));
}

}  // namespace oncelog::stream
