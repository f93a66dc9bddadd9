#include <thread>

#include "base/logging.h"
#include "stream/kafka_client.h"

namespace oncelog::stream::kafka {
namespace {

// A consumer group that only deals out partitions: it fetches nothing and commits no offsets.
class KafkaMembership final : public Membership {
 public:
  explicit KafkaMembership(Log::OnAssignment on_assignment) : on_assignment_(std::move(on_assignment)) {}
  KafkaMembership(const KafkaMembership&) = delete;
  KafkaMembership& operator=(const KafkaMembership&) = delete;
  ~KafkaMembership() override {
    if (!poller_.joinable()) return;
    poller_.request_stop();
    rd_kafka_queue_yield(Queue(rd_kafka_queue_get_consumer(client_.get())).get());
    poller_.join();
    on_assignment_ = [](const std::set<int>&) {};
    rd_kafka_consumer_close(client_.get());
    DestroyOrAbandon(std::move(client_));
  }

  absl::Status Open(const KafkaOptions& options, const std::string& group, const std::string& stream) {
    const ClientRole role = {
        .type = RD_KAFKA_CONSUMER,
        .tuning = {{"session.timeout.ms", "6000"}, {"heartbeat.interval.ms", "1000"}},
        .required = {{"group.id", Prefixed(options, group)},
                     {"group.protocol", "classic"},
                     {"partition.assignment.strategy", "cooperative-sticky"},
                     {"enable.auto.commit", "false"}},
        .add_callbacks =
            [this](rd_kafka_conf_t* conf) {
              rd_kafka_conf_set_opaque(conf, this);
              rd_kafka_conf_set_rebalance_cb(conf, OnRebalance);
            },
    };
    ASSIGN_OR_RETURN(client_, MakeClient(options, role));
    rd_kafka_poll_set_consumer(client_.get());
    const PartitionList topics(rd_kafka_topic_partition_list_new(1));
    rd_kafka_topic_partition_list_add(topics.get(), Prefixed(options, stream).c_str(), RD_KAFKA_PARTITION_UA);
    RETURN_IF_ERROR(ToStatus(rd_kafka_subscribe(client_.get(), topics.get())));
    poller_ = std::jthread([this, group](const std::stop_token& stop) {
      while (!stop.stop_requested()) Poll(group);
    });
    return absl::OkStatus();
  }

 private:
  void Poll(const std::string& group) {
    const Owned<rd_kafka_message_t, rd_kafka_message_destroy> message(rd_kafka_consumer_poll(client_.get(), 1000));
    if (message && message->err != RD_KAFKA_RESP_ERR_NO_ERROR) {
      logging::Warn("kafka group", {{"group", group}, {"detail", rd_kafka_message_errstr(message.get())}});
    }
  }

  static void OnRebalance(rd_kafka_t* client, rd_kafka_resp_err_t event, rd_kafka_topic_partition_list_t* changed,
                          void* opaque) {
    auto& self = *static_cast<KafkaMembership*>(opaque);
    const bool gained = event == RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS;
    for (rd_kafka_topic_partition_t& partition : std::span(changed->elems, changed->cnt)) {
      partition.offset = RD_KAFKA_OFFSET_END;
      if (gained) {
        self.owned_.insert(partition.partition);
      } else {
        self.owned_.erase(partition.partition);
      }
    }
    const absl::Status status = ToStatus(gained ? rd_kafka_incremental_assign(client, changed)
                                                : rd_kafka_incremental_unassign(client, changed));
    if (!status.ok()) logging::Warn("kafka group", {{"detail", status.message()}});
    if (gained) rd_kafka_pause_partitions(client, changed);
    self.on_assignment_(self.owned_);
  }

  Log::OnAssignment on_assignment_;
  std::set<int> owned_;
  Client client_;
  std::jthread poller_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Membership>> Join(const KafkaOptions& options, const std::string& group,
                                                 const std::string& stream, Log::OnAssignment on_assignment) {
  auto membership = std::make_unique<KafkaMembership>(std::move(on_assignment));
  RETURN_IF_ERROR(membership->Open(options, group, stream));
  return membership;
}

}  // namespace oncelog::stream::kafka
