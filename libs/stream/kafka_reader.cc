#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "stream/kafka_client.h"

namespace oncelog::stream::kafka {
namespace {

constexpr std::size_t kBytesPerPoll = 2 * kMiB;
constexpr std::size_t kRecordsPerPoll = 10'000;

absl::StatusOr<Client> MakeConsumer(const KafkaOptions& options, Duration fetch_wait) {
  const ClientRole role = {
      .type = RD_KAFKA_CONSUMER,
      .tuning = {{"fetch.wait.max.ms", absl::StrCat(fetch_wait / 1ms)},
                 {"fetch.error.backoff.ms", "100"},
                 {"fetch.queue.backoff.ms", "10"},
                 {"fetch.max.bytes", absl::StrCat(kMessageBytesMax)},
                 {"max.partition.fetch.bytes", absl::StrCat(1 * kMiB)},
                 {"queued.max.messages.kbytes", "1024"}},
      .required = {{"isolation.level", "read_committed"},
                   {"auto.offset.reset", "error"},
                   {"enable.auto.commit", "false"},
                   {"topic.auto.commit.enable", "false"},
                   {"enable.auto.offset.store", "false"},
                   {"enable.partition.eof", "true"},
                   {"check.crcs", "true"}},
  };
  return MakeClient(options, role);
}

// Reads given partitions from given offsets, with no consumer group: positions live in our own checkpoints.
class KafkaReader final : public Reader {
 public:
  KafkaReader(const KafkaOptions& options, Duration fetch_wait) : options_(options), fetch_wait_(fetch_wait) {}
  KafkaReader(const KafkaReader&) = delete;
  KafkaReader& operator=(const KafkaReader&) = delete;
  ~KafkaReader() override { Disconnect(); }

  // A client that is fetching would take two of its waits to look a new topic up and to fetch from it.
  absl::StatusOr<int> Add(const Position& from) override {
    inputs_.push_back({.partition = from.partition, .next = from.next});
    needs_client_ = true;
    return static_cast<int>(inputs_.size()) - 1;
  }

  absl::StatusOr<std::span<const Message>> Poll(Duration wait) override {
    held_.clear();
    messages_.clear();
    if (needs_client_) RETURN_IF_ERROR(Connect());
    rd_kafka_poll(client_.get(), 0);  // Connection errors would pile up unread.
    auto timeout_ms = static_cast<int>(std::chrono::ceil<std::chrono::milliseconds>(std::max(wait, 0us)).count());
    for (std::size_t bytes = 0;
         failure_.ok() && !needs_client_ && bytes < kBytesPerPoll && held_.size() < kRecordsPerPoll; timeout_ms = 0) {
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

  absl::Status Connect() {
    Disconnect();
    ASSIGN_OR_RETURN(client_, MakeConsumer(options_, fetch_wait_));
    queue_.reset(rd_kafka_queue_new(client_.get()));
    for (int number = 0; number < std::ssize(inputs_); ++number) RETURN_IF_ERROR(StartFetching(number));
    needs_client_ = false;
    return absl::OkStatus();
  }

  absl::Status StartFetching(int number) {
    Input& input = inputs_[number];
    Topic topic(rd_kafka_topic_new(client_.get(), Prefixed(options_, input.partition.stream).c_str(), nullptr));
    const std::int64_t start =
        input.next == Offset::kOldest ? RD_KAFKA_OFFSET_BEGINNING : std::to_underlying(input.next);
    if (!topic || rd_kafka_consume_start_queue(topic.get(), input.partition.index, start, queue_.get()) != 0) {
      return ToStatus(rd_kafka_last_error());
    }
    numbers_[{topic.get(), input.partition.index}] = number;
    input.topic = std::move(topic);
    return absl::OkStatus();
  }

  void Disconnect() {
    held_.clear();
    numbers_.clear();
    for (Input& input : inputs_) {
      if (input.topic) rd_kafka_consume_stop(input.topic.get(), input.partition.index);
      input.topic.reset();
    }
    queue_.reset();
    DestroyOrAbandon(std::move(client_));
  }

  // After a damaged batch the client fetches it for ever or stops fetching, so a new client takes over. One more try
  // of the same batch rules out the network.
  absl::Status Recover(Input& input, const rd_kafka_message_t& error) {
    const char* detail = rd_kafka_message_errstr(&error);
    if (error.err != RD_KAFKA_RESP_ERR__BAD_MSG && error.err != RD_KAFKA_RESP_ERR__BAD_COMPRESSION) {
      return ToStatus(error.err, detail);
    }
    const bool again = std::exchange(input.damaged, Offset{error.offset}) == Offset{error.offset};
    input.next = Offset{std::max(std::to_underlying(input.next), error.offset) + (again ? 1 : 0)};
    needs_client_ = true;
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
  const Duration fetch_wait_;
  Client client_;
  Queue queue_;
  std::vector<Input> inputs_;
  absl::flat_hash_map<std::pair<const rd_kafka_topic_t*, int>, int> numbers_;
  std::vector<Held> held_;
  std::vector<Message> messages_;
  absl::Status failure_;
  bool needs_client_ = true;
};

}  // namespace

std::unique_ptr<Reader> OpenReader(const KafkaOptions& options, Duration fetch_wait) {
  return std::make_unique<KafkaReader>(options, fetch_wait);
}

}  // namespace oncelog::stream::kafka
