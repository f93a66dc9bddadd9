#include <algorithm>
#include <atomic>
#include <ranges>

#include "absl/strings/str_cat.h"
#include "stream/kafka_breather.h"
#include "stream/kafka_client.h"

namespace oncelog::stream::kafka {
namespace {

// A dead writer's open transaction holds up every reader of its partitions for this long.
constexpr int kTransactionTimeoutMs = 10'000;
constexpr std::int16_t kAddPartitionsApiKey = 24;
constexpr std::int16_t kEndTxnApiKey = 26;
constexpr std::size_t kRecordOverheadBytes = 36;

class KafkaWriter final : public Writer {
 public:
  KafkaWriter(const KafkaOptions& options, std::function<bool(const std::string&)> compresses)
      : options_(options), compresses_(std::move(compresses)) {}
  KafkaWriter(const KafkaWriter&) = delete;
  KafkaWriter& operator=(const KafkaWriter&) = delete;
  ~KafkaWriter() override { Close(); }

  absl::Status Open(const std::string& id) {
    const ClientRole role = {
        .type = RD_KAFKA_PRODUCER,
        .tuning = {{"transaction.timeout.ms", absl::StrCat(kTransactionTimeoutMs)},
                   {"compression.type", "lz4"},
                   {"linger.ms", "1000"},  // A commit sends at once what is left, so only full batches go before it.
                   {"batch.size", absl::StrCat(kMessageBytesMax)},
                   {"message.copy.max.bytes", "256"},  // Larger records go to the compressor from where they are.
                   {"batch.num.messages", "1000000"},
                   {"queue.buffering.max.messages", "0"}},
        .required = {{"transactional.id", Prefixed(options_, id)}},
        .add_callbacks =
            [this](rd_kafka_conf_t* conf) {
              rd_kafka_conf_interceptor_add_on_new(conf, "oncelog", OnNew, this);
              // Without reports to wake it, a flush looks only every 10 ms. A failure fails the commit by itself.
              rd_kafka_conf_set_dr_msg_cb(conf, [](rd_kafka_t*, const rd_kafka_message_t*, void*) {});
            },
    };
    ASSIGN_OR_RETURN(client_, MakeClient(options_, role));
    return While("cannot open a Kafka transaction",
                 ToStatus(rd_kafka_init_transactions(client_.get(), kRequestTimeoutMs)));
  }

  absl::Status Commit(const Batch& batch) override {
    if (!client_) return absl::UnavailableError("an earlier commit of this writer failed");
    breather_.BeforeTransaction();
    const absl::Status status = Transact(batch);
    breather_.AfterTransaction();
    if (!status.ok()) Close();  // Also because the client may still point into `batch`.
    return While("cannot commit to Kafka", status);
  }

 private:
  static rd_kafka_resp_err_t OnNew(rd_kafka_t* client, const rd_kafka_conf_t*, void* self, char*, std::size_t) {
    return rd_kafka_interceptor_add_on_request_sent(client, "oncelog", OnRequestSent, self);
  }

  static rd_kafka_resp_err_t OnRequestSent(rd_kafka_t*, int, const char*, std::int32_t, std::int16_t api_key,
                                           std::int16_t, std::int32_t, std::size_t, void* self) {
    auto& writer = *static_cast<KafkaWriter*>(self);
    if (api_key == kAddPartitionsApiKey) writer.breather_.NoteAsk();
    if (api_key == kEndTxnApiKey) ++writer.end_requests_;
    return RD_KAFKA_RESP_ERR_NO_ERROR;
  }

  absl::Status Transact(const Batch& batch) {
    end_requests_ = 0;
    RETURN_IF_ERROR(ToStatus(rd_kafka_begin_transaction(client_.get())));
    RETURN_IF_ERROR(ProduceInRounds(batch));
    RETURN_IF_ERROR(ToStatus(rd_kafka_commit_transaction(client_.get(), -1)));
    // An earlier copy of the request may still be on its way, and would end our next transaction half done
    // (KAFKA-17754). Only a new epoch, which the next writer gets, makes the broker refuse it.
    if (end_requests_ > 1) return absl::UnavailableError("the commit request had to be sent again");
    return absl::OkStatus();
  }

  // The client spins while a partition's second batch waits for its first, so a round gives each partition only one.
  absl::Status ProduceInRounds(const Batch& batch) {
    std::vector<std::span<const Record>> left;
    left.reserve(batch.appends.size());
    for (const Batch::Append& append : batch.appends) left.emplace_back(append.records);
    for (;;) {
      for (const auto [append, records] : std::views::zip(batch.appends, left)) {
        RETURN_IF_ERROR(While(append.partition.stream, ProduceOneBatch(append.partition, records)));
      }
      if (std::ranges::all_of(left, std::ranges::empty)) return absl::OkStatus();
      RETURN_IF_ERROR(ToStatus(rd_kafka_flush(client_.get(), 2 * kTransactionTimeoutMs)));
    }
  }

  // Moves past the records that it took.
  absl::Status ProduceOneBatch(const Partition& partition, std::span<const Record>& records) {
    if (records.empty()) return absl::OkStatus();
    ASSIGN_OR_RETURN(rd_kafka_topic_t* const topic, TopicOf(partition.stream));
    messages_.clear();
    std::size_t bytes = 0;
    for (const Record& record : records) {
      bytes += record.key.size() + record.value.size() + kRecordOverheadBytes;
      if (bytes > kRecordBytesMax && !messages_.empty()) break;
      messages_.push_back({.payload = record.value.empty() ? nullptr : const_cast<char*>(record.value.data()),
                           .len = record.value.size(),
                           .key = record.key.empty() ? nullptr : const_cast<char*>(record.key.data()),
                           .key_len = record.key.size()});
    }
    records = records.subspan(messages_.size());
    const int count = static_cast<int>(messages_.size());
    if (rd_kafka_produce_batch(topic, partition.index, 0, messages_.data(), count) == count) {
      return absl::OkStatus();
    }
    // A record refused here would not stop the transaction from committing without it.
    for (const rd_kafka_message_t& message : messages_) RETURN_IF_ERROR(ToStatus(message.err));
    return absl::UnavailableError("the client refused records");
  }

  absl::StatusOr<rd_kafka_topic_t*> TopicOf(const std::string& stream) {
    Topic& topic = topics_[stream];
    if (topic) return topic.get();
    rd_kafka_topic_conf_t* conf = rd_kafka_default_topic_conf_dup(client_.get());
    if (!compresses_(stream)) rd_kafka_topic_conf_set(conf, "compression.codec", "none", nullptr, 0);
    topic.reset(rd_kafka_topic_new(client_.get(), Prefixed(options_, stream).c_str(), conf));
    if (!topic) return ToStatus(rd_kafka_last_error());
    // Left to itself, the client may not look a new topic up for a second.
    RETURN_IF_ERROR(RefreshLeaders(client_.get(), topic.get()).status());
    return topic.get();
  }

  void Close() {
    if (!client_) return;
    rd_kafka_purge(client_.get(), RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT | RD_KAFKA_PURGE_F_NON_BLOCKING);
    topics_.clear();
    client_.reset();
  }

  const KafkaOptions& options_;
  std::function<bool(const std::string&)> compresses_;
  std::atomic<int> end_requests_ = 0;
  Breather breather_;
  Client client_;
  std::map<std::string, Topic> topics_;
  std::vector<rd_kafka_message_t> messages_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Writer>> OpenWriter(const KafkaOptions& options, const std::string& id,
                                                   std::function<bool(const std::string&)> compresses) {
  auto writer = std::make_unique<KafkaWriter>(options, std::move(compresses));
  RETURN_IF_ERROR(writer->Open(id));
  return writer;
}

}  // namespace oncelog::stream::kafka
