#include <librdkafka/rdkafka.h>
#include <librdkafka/rdkafka_mock.h>

#include <cstdlib>
#include <semaphore>

#include "absl/strings/str_cat.h"
#include "stream/kafka_client.h"
#include "stream/scan.h"
#include "support/checks.h"

namespace oncelog::stream {
namespace {

using testing::Must;

TEST_CASE("users cannot change the client settings that the promise depends on") {
  for (const auto& [name, value] : {std::pair("acks", "1"),
                                    {"topic.acks", "0"},
                                    {"enable.auto.commit", "true"},
                                    {"isolation.level", "read_uncommitted"},
                                    {"no.such.setting", "1"}}) {
    CHECK(absl::IsInvalidArgument(CheckKafkaSetting(name, value)));
  }
  Must(CheckKafkaSetting("security.protocol", "sasl_ssl"));
}

TEST_CASE("a client whose end hangs is left behind, and holds nobody up") {
  static std::binary_semaphore may_end(0);
  static std::binary_semaphore has_ended(0);
  const auto hang = [](rd_kafka_t*, void*) {
    may_end.acquire();
    has_ended.release();
    return RD_KAFKA_RESP_ERR_NO_ERROR;
  };
  kafka::Client client = Must(kafka::MakeClient({}, {.type = RD_KAFKA_CONSUMER}));
  Must(kafka::ToStatus(rd_kafka_interceptor_add_on_destroy(client.get(), "hang", hang, nullptr)));
  kafka::DestroyOrAbandon(std::move(client));
  may_end.release();
  CHECK(has_ended.try_acquire_for(60s));
}

TEST_CASE("the end of a partition is found though its new leader refuses at first") {
  constexpr std::int16_t kListOffsetsApiKey = 2;
  const kafka::Client host = Must(kafka::MakeClient({}, {.type = RD_KAFKA_PRODUCER}));
  const kafka::Owned<rd_kafka_mock_cluster_t, rd_kafka_mock_cluster_destroy> cluster(
      rd_kafka_mock_cluster_new(host.get(), 1));
  Must(kafka::ToStatus(rd_kafka_mock_topic_create(cluster.get(), "new.events", 1, 1)));
  const std::vector refusals(8, RD_KAFKA_RESP_ERR_OFFSET_NOT_AVAILABLE);
  rd_kafka_mock_push_request_errors_array(cluster.get(), kListOffsetsApiKey, refusals.size(), refusals.data());
  const auto log = Must(OpenKafka(
      {.topic_prefix = "new", .client = {{"bootstrap.servers", rd_kafka_mock_cluster_bootstraps(cluster.get())}}}));
  CHECK(Must(log->GetBounds({.stream = "events"})).end == Offset{0});
}

TEST_CASE("a scan waits out a dead writer's open transaction, and finds what was committed behind it") {
  const char* broker = std::getenv("ONCELOG_TEST_KAFKA");
  if (broker == nullptr) SKIP("ONCELOG_TEST_KAFKA names no broker");
  const KafkaOptions options{.topic_prefix = absl::StrCat("open-", RandomId()),
                             .client = {{"bootstrap.servers", broker}}};
  const auto log = Must(OpenKafka(options));
  Must(log->Ensure(std::vector<Spec>{{.name = "state"}}));

  const kafka::Client dying =
      Must(kafka::MakeClient(options, {.type = RD_KAFKA_PRODUCER,
                                       .required = {{"transactional.id", kafka::Prefixed(options, "dying")},
                                                    {"transaction.timeout.ms", "3000"},
                                                    {"socket.timeout.ms", "2000"}}}));
  Must(kafka::ToStatus(rd_kafka_init_transactions(dying.get(), 30'000)));
  Must(kafka::ToStatus(rd_kafka_begin_transaction(dying.get())));
  const kafka::Topic topic(rd_kafka_topic_new(dying.get(), kafka::Prefixed(options, "state").c_str(), nullptr));
  Must(kafka::RefreshLeaders(dying.get(), topic.get()));
  std::string never = "never";
  REQUIRE(rd_kafka_produce(topic.get(), 0, 0, never.data(), never.size(), nullptr, 0, nullptr) == 0);
  Must(kafka::ToStatus(rd_kafka_flush(dying.get(), 30'000)));

  Must(AppendOne(*log, {.stream = "state"}, {.value = "behind"}));
  std::string found;
  Must(Scan(*log, {.partition = {.stream = "state"}}, [&](const Message& message) {
    found += message.record.value;
    CHECK(message.offset > Offset{0});
    return absl::OkStatus();
  }));
  CHECK(found == "behind");
}

}  // namespace
}  // namespace oncelog::stream
