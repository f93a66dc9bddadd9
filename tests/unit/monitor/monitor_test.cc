#include "monitor/monitor.h"

#include "absl/strings/str_cat.h"
#include "grey/report.h"
#include "rig/rig.h"
#include "support/checks.h"

namespace oncelog::monitor {
namespace {

using testing::Must;
using testing::NumberedEvents;

config::Config GreyConfig() {
  config::Config config = testing::SmallConfig();
  config.monitor = {.max_lag = 30s, .alerts = {.window = 4s}, .grey = {{.name = "beta", .basis_points = 10'000}}};
  config.flows.push_back({.name = "trial", .selection = {.events = {"*"}}, .grey = "beta"});
  return config;
}

// How much a counter has grown since this was made.
class Growth {
 public:
  explicit Growth(const std::string& name) : counter_(metrics::GetCounter(name, "")), start_(counter_.Value()) {}
  double operator()() const { return counter_.Value() - start_; }

 private:
  metrics::Counter& counter_;
  double start_;
};

struct Fixture {
  Fixture() {
    rig.Settle();
    Restart();
  }

  void Restart() {
    monitor.emplace(context, [rules = Must(Rules::Of(config))] { return rules; });
    Must(monitor->Assign({0, 1}));
  }

  void Ship(const std::string& name, int count) {
    if (count > 0) Must(rig.Send(NumberedEvents(absl::StrCat("b", batches++, "-"), count, name)));
    rig.Settle(1s);
  }

  void Watch() {
    for (int turn = 0; turn < 20; ++turn) Must(monitor->Turn(0s));
  }

  void Run(const std::string& name, int count, int batch_count) {
    for (int batch = 0; batch < batch_count; ++batch) {
      Ship(name, count);
      Watch();
    }
  }

  static bool Alerted(const std::string& name, const std::string& kind) {
    return metrics::Render().contains(absl::StrCat("rate_alert{event=\"", name, "\",kind=\"", kind, "\""));
  }

  config::Config config = GreyConfig();
  testing::Rig rig{config};
  metrics::Health health;
  runtime::Context context{.config = config, .log = rig.log(), .health = health, .clock = rig.clock()};
  std::optional<Monitor> monitor;
  int batches = 0;
};

TEST_CASE_METHOD(Fixture, "a skip is counted exactly, even before a relay was first heard") {
  Ship("Old", 7);
  Restart();
  const Growth skipped("monitor_skipped_events_total");
  const Growth read("monitor_read_events_total");
  for (int round = 1; round <= 2; ++round) {
    Ship("Clicked", 30);
    Ship("Clicked", 12);
    rig.Settle(1min);
    Watch();
    Run("Clicked", 5, 8);
    CHECK(skipped() == 42 * round);
    CHECK(read() == 40 * round);
  }
  monitor->Finish();
  const grey::Report report = Must(grey::ReadReport(rig.log(), config.monitor, "beta", rig.clock().Now()));
  CHECK(report.skipped == 84);
  CHECK(report.events.cohort == 80);
}

TEST_CASE_METHOD(Fixture, "neither a stall nor a skip raises an alert, but silence does") {
  Run("Steady", 100, 40);
  for (const int stalled_batches : {6, 40}) {
    for (int batch = 0; batch < stalled_batches; ++batch) Ship("Steady", 100);
    Run("Steady", 100, 20);
  }
  for (const char* kind : {"stop", "drop", "spike"}) CHECK_FALSE(Alerted("Steady", kind));
  Run("Steady", 0, 12);
  CHECK(Alerted("Steady", "stop"));
}

TEST_CASE_METHOD(Fixture, "a grey flow goes on through restarts and failed writes") {
  const Growth unwritten("monitor_unwritten_events_total");
  Run("Clicked", 10, 3);
  Restart();
  Must(rig.log().OpenWriter("monitor.0"));
  Run("Clicked", 10, 3);
  for (const char* id : {"monitor.0", "monitor.1"}) Must(rig.log().OpenWriter(id));
  Run("Clicked", 10, 10);
  const WallTime now = rig.clock().Now();
  for (int round = 0; round < 6; ++round) {
    rig.Settle(5s);
    Watch();
  }
  CHECK(unwritten() > 0);
  CHECK(static_cast<double>(rig.Queue("trial").size()) + unwritten() == 160);
  CHECK(FromMicros(rig.CheckpointOf("filter.trial.0").watermark()) >= now);
  CHECK(rig.Queue("all").size() == 160);
  CHECK(rig.Audit(true).mismatches.empty());
}

TEST_CASE_METHOD(Fixture, "report pages are freed, and leave the report, after its window") {
  Run("Clicked", 10, 1);
  for (int second = 0; second < 2 * 3600; second += 25) {
    rig.clock().Advance(25s);
    Must(monitor->Turn(0s));
  }
  CHECK(rig.Records("cohorts").size() < 2 * 1.6 * 3600 / 25);
  const grey::Report report = Must(grey::ReadReport(rig.log(), config.monitor, "beta", rig.clock().Now()));
  CHECK(report.from > rig.clock().Now() - 61min);
  CHECK(report.rows.empty());
}

}  // namespace
}  // namespace oncelog::monitor
