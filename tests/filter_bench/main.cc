// Measures one real filter task that remembers COUNT fingerprints: its rebuild from the changelog, its restart, and its
// rate on new events. It runs on the embedded log, or on the broker in ONCELOG_TEST_KAFKA.
#include <cstdlib>
#include <ctime>
#include <print>
#include <random>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "block/packer.h"
#include "filter/filter.h"
#include "stage/loop.h"
#include "stream/embedded.h"
#include "stream/kafka.h"
#include "support/temp_folder.h"
#include "topology/topology.h"

namespace oncelog {
namespace {

constexpr std::uint64_t kRecordFingerprints = 20'000;
constexpr int kTransactions = 100;
constexpr int kTransactionEvents = 20'000;

double CpuSeconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

class Bench {
 public:
  absl::Status Run(std::uint64_t count) {
    const char* broker = std::getenv("ONCELOG_TEST_KAFKA");
    ASSIGN_OR_RETURN(log_, broker == nullptr ? stream::OpenEmbedded({.folder = folder_.path() / "log"})
                                             : stream::OpenKafka({.topic_prefix = folder_.path().filename(),
                                                                  .client = {{"bootstrap.servers", broker}},
                                                                  .broker_sync = false}));
    RETURN_IF_ERROR(log_->Ensure(topology::AllStreams(config_)));
    ASSIGN_OR_RETURN(writer_, log_->OpenWriter("bench"));
    RETURN_IF_ERROR(FillChangelog(count));
    ASSIGN_OR_RETURN(const double rebuild_seconds, StartFilter());
    ASSIGN_OR_RETURN(const double restart_seconds, StartFilter());
    RETURN_IF_ERROR(StageEvents());

    constexpr double kEvents = kTransactions * kTransactionEvents;
    const double began = CpuSeconds();
    while (meters_.events_in.Value() < kEvents) RETURN_IF_ERROR(loop_->Turn(100ms).status());
    if (meters_.events_out.Value() != kEvents) return absl::InternalError("the filter dropped new events");
    std::println(
        R"({{"remembered": {}, "rebuilt_per_second": {:.0f}, "restart_seconds": {:.2f}, "events_per_cpu_second": {:.0f}}})",
        count, static_cast<double>(count) / rebuild_seconds, restart_seconds, kEvents / (CpuSeconds() - began));
    return absl::OkStatus();
  }

 private:
  const config::Flow& flow() const { return config_.flows[0]; }

  absl::Status FillChangelog(std::uint64_t count) {
    for (std::uint64_t done = 0; done < count;) {
      stage::Outbox outbox;
      const int output = outbox.AddRecordOutput({.stream = topology::Changelog(flow().name)});
      for (; done < count && outbox.bytes() < 16 * kMiB; done += kRecordFingerprints) {
        v1::ChangelogRecord record;
        record.set_count_before(done);
        record.set_newest_received(ToMicros(Clock::System().Now()));
        for (std::uint64_t half = 0; half < 2 * kRecordFingerprints; ++half)
          AppendFixed(*record.mutable_fingerprints(), random_());
        outbox.Append(output, {.value = block::Serialize(record)});
      }
      RETURN_IF_ERROR(writer_->Commit(outbox.TakeBatch()));
    }
    return absl::OkStatus();
  }

  absl::StatusOr<double> StartFilter() {
    loop_.reset();
    const SteadyTime began = Clock::System().Steady();
    loop_.emplace(*log_, Clock::System(), meters_, stage::PaceFor(config_, task_, stage::Place::kBeforeQueue),
                  filter::MakeFilter(FileSystem::Real(), flow(), 0,
                                     {.folder = folder_.path() / "store", .memory_budget_bytes = kGiB}));
    RETURN_IF_ERROR(loop_->Start());
    return ToSeconds(Clock::System().Steady() - began);
  }

  absl::Status StageEvents() {
    stage::Outbox outbox;
    const int output = outbox.AddBlockOutput({.stream = topology::Staged(flow().name)}, {});
    block::Packer packer(0, v1::Frame::CODEC_ZSTD,
                         [&](int /*lane*/, v1::Frame frame) { outbox.Send(output, std::move(frame)); });
    for (int transaction = 0; transaction < kTransactions; ++transaction, outbox.Clear()) {
      for (int number = 0; number < kTransactionEvents; ++number) AddEvent(packer);
      packer.Flush();
      outbox.Seal({}, nullptr);
      RETURN_IF_ERROR(writer_->Commit(outbox.TakeBatch()));
    }
    return absl::OkStatus();
  }

  // About 560 bytes, of which a fifth differ from event to event.
  void AddEvent(block::Packer& packer) {
    const std::string id = event::ToHex({.high = random_(), .low = random_()});
    const std::string user = absl::StrCat("u", random_() % 50'000);
    const std::string body =
        absl::StrCat(R"({"event":"Clicked","messageId":")", id, R"(","userId":")", user, R"(","item":)", random_(),
                     R"(,"shop":)", random_(), R"(,"context":")", std::string(410, 'x'), "\"}");
    const WallTime now = Clock::System().Now();
    const event::Entry entry{.fingerprint = {.high = random_(), .low = random_()},
                             .received_at = now,
                             .timestamp = now,
                             .source = "shop",
                             .name = "Clicked",
                             .user = user,
                             .message_id = id,
                             .body = body};
    std::string encoded;
    event::AppendEntry(encoded, entry);
    packer.Add(0, entry, encoded);
  }

  const config::Config config_{.commit_interval = 500ms, .flows = {{.name = "all", .partitions = 1}}};
  const std::string task_ = topology::FilterTask(flow().name, 0);
  testing::TempFolder folder_;
  std::mt19937_64 random_{1};
  stage::Meters meters_{task_};
  std::unique_ptr<stream::Log> log_;
  std::unique_ptr<stream::Writer> writer_;
  std::optional<stage::Loop> loop_;
};

}  // namespace
}  // namespace oncelog

int main(int argc, char** argv) {
  std::uint64_t count = 0;
  if (argc != 2 || !absl::SimpleAtoi(argv[1], &count)) {
    std::println(stderr, "usage: filter_bench COUNT");
    return 2;
  }
  const absl::Status status = oncelog::Bench().Run(count);
  if (!status.ok()) std::println(stderr, "{}", status.message());
  return status.ok() ? EXIT_SUCCESS : EXIT_FAILURE;
}
