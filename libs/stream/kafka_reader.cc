#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "stream/kafka_client.h"

namespace oncelog::stream::kafka {
namespace {

constexpr std::size_t kBytesPerPoll = 2 * kMiB;
constexpr std::size_t kRecordsPerPoll = 10'000;

// Reads given partitions from given offsets, with no consumer group: positions live in our own checkpoints.
class KafkaReader final : public Reader {
 public:
  KafkaReader(const KafkaOptions& options, Client client)
      : options_(options), client_(std::move(client)), queue_(rd_kafka_queue_new(client_.get())) {}
  KafkaReader(const KafkaReader&) = delete;
  KafkaReader& operator=(const KafkaReader&) = delete;
  ~KafkaReader() override {
    held_.clear();
    for (const Input& input : inputs_) rd_kafka_consume_stop(input.topic.get(), input.partition.index);
  }

  absl::StatusOr<int> Add(const Position& from) override {
    Topic topic(rd_kafka_topic_new(client_.get(), Prefixed(options_, from.partition.stream).c_str(), nullptr));
    if (!topic) return ToStatus(rd_kafka_last_error());
    const std::int64_t start = from.next == Offset::kOldest ? RD_KAFKA_OFFSET_BEGINNING : std::to_underlying(from.next);
    if (rd_kafka_consume_start_queue(topic.get(), from.partition.index, start, queue_.get()) != 0) {
      return ToStatus(rd_kafka_last_error());
    }
    const int number = static_cast<int>(inputs_.size());
    numbers_[{topic.get(), from.partition.index}] = number;
    inputs_.push_back({.partition = from.partition, .topic = std::move(topic), .next = from.next});
    return number;
  }

  absl::StatusOr<std::span<const Message>> Poll(Duration wait) override {
    held_.clear();
    messages_.clear();
    rd_kafka_poll(client_.get(), 0);  // Connection errors would pile up unread.
    auto timeout_ms = static_cast<int>(std::chrono::ceil<std::chrono::milliseconds>(std::max(wait, 0us)).count());
    for (std::size_t bytes = 0; failure_.ok() && bytes < kBytesPerPoll && held_.size() < kRecordsPerPoll;
         timeout_ms = 0) {
      Held message(rd_kafka_consume_queue(queue_.get(), timeout_ms));
      if (!message) break;
      bytes += message->len;
      Take(std::move(message));
    }
    if (messages_.empty()) RETURN_IF_ERROR(std::exchange(failure_, absl::OkStatus()));
    return messages_;
  }

  Offset Next(int input) const override { return inputs_[input].next; }

 private:
  using Held = Owned<rd_kafka_message_t, rd_kafka_message_destroy>;
  struct Input {
    Partition partition;
    Topic topic;
    Offset next;
    Offset damaged = Offset::kOldest;  // Where the last batch that failed its check begins.
  };

  // Left alone, the client fetches a damaged batch again and again. One more try rules out the network.
  static absl::Status Recover(Input& input, const rd_kafka_message_t& error) {
    const char* detail = rd_kafka_message_errstr(&error);
    if (error.err != RD_KAFKA_RESP_ERR__BAD_MSG && error.err != RD_KAFKA_RESP_ERR__BAD_COMPRESSION) {
      return ToStatus(error.err, detail);
    }
    const bool again = std::exchange(input.damaged, Offset{error.offset}) == Offset{error.offset};
    const std::int64_t next = std::max(std::to_underlying(input.next), error.offset) + (again ? 1 : 0);
    input.next = Offset{next};
    RETURN_IF_ERROR(ToStatus(rd_kafka_seek(input.topic.get(), input.partition.index, next, kRequestTimeoutMs)));
    return again ? absl::DataLossError(detail) : absl::OkStatus();
  }

  void Take(Held message) {
    const auto found = numbers_.find({message->rkt, message->partition});
    if (found == numbers_.end()) {
      failure_ = absl::UnavailableError(absl::StrCat("cannot read Kafka: ", rd_kafka_err2str(message->err)));
      return;
    }
    Input& input = inputs_[found->second];
    if (message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF) {
      input.next = std::max(input.next, Offset{message->offset});
    } else if (message->err != RD_KAFKA_RESP_ERR_NO_ERROR) {
      failure_ = While(absl::StrCat("cannot read ", input.partition.stream, "/", input.partition.index),
                       Recover(input, *message));
    } else if (Offset{message->offset} >= input.next) {
      input.next = Offset{message->offset + 1};
      messages_.push_back({.input = found->second,
                           .offset = Offset{message->offset},
                           .record = {.key = {static_cast<const char*>(message->key), message->key_len},
                                      .value = {static_cast<const char*>(message->payload), message->len}}});
      held_.push_back(std::move(message));
    }
  }

  const KafkaOptions& options_;
  Client client_;
  Queue queue_;
  std::vector<Input> inputs_;
  absl::flat_hash_map<std::pair<const rd_kafka_topic_t*, int>, int> numbers_;
  std::vector<Held> held_;
  std::vector<Message> messages_;
  absl::Status failure_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Reader>> OpenReader(const KafkaOptions& options) {
  const ClientRole role = {
      .type = RD_KAFKA_CONSUMER,
      .tuning = {{"fetch.wait.max.ms", "250"},
                 {"fetch.error.backoff.ms", "100"},
                 {"fetch.queue.backoff.ms", "10"},
                 {"fetch.max.bytes", absl::StrCat(kMessageBytesMax)},
                 {"max.partition.fetch.bytes", absl::StrCat(2 * kMiB)},
                 {"queued.max.messages.kbytes", "4096"}},
      .required = {{"isolation.level", "read_committed"},
                   {"auto.offset.reset", "error"},
                   {"enable.auto.commit", "false"},
                   {"topic.auto.commit.enable", "false"},
                   {"enable.auto.offset.store", "false"},
                   {"enable.partition.eof", "true"},
                   {"check.crcs", "true"}},
  };
  ASSIGN_OR_RETURN(Client client, MakeClient(options, role));
  return std::make_unique<KafkaReader>(options, std::move(client));
}

}  // namespace oncelog::stream::kafka
