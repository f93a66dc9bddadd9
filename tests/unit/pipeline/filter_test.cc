#include <catch2/generators/catch_generators.hpp>

#include "absl/strings/str_cat.h"
#include "config/join.h"
#include "rig/rig.h"
#include "stage/operations.h"
#include "support/checks.h"

namespace oncelog::testing {
namespace {

constexpr Duration kWindow = std::chrono::days(28);
constexpr Duration kDay = std::chrono::days(1);
constexpr Duration kYear = std::chrono::days(365);

void Deliver(Rig& rig, const std::vector<TestEvent>& events, int node = 0) {
  Must(rig.Send(events, node));
  rig.Settle();
}

void LetDaysPass(Rig& rig, int days) {
  for (; days > 0; --days) rig.Settle(kDay);
}

void WipeFilterDisks(Rig& rig) {
  for (auto& [name, task] : rig.tasks()) {
    if (!name.starts_with("filter.")) continue;
    task.machines[0].loop.reset();
    task.machines[0].disk = std::make_unique<FaultyFileSystem>();
  }
}

TEST_CASE("copies within one request are dropped, and their neighbours are not") {
  Rig rig(SmallConfig());
  Deliver(rig, {{.id = "a"}});
  Deliver(rig, {{.id = "a"}, {.id = "b"}, {.id = "c"}, {.id = "c"}});
  CHECK(rig.Queue("all") == Counts{{"a", 1}, {"b", 1}, {"c", 1}});
  CHECK(rig.Audit().flows.at(0).duplicates == 2);
}

TEST_CASE("a bad event is listed once, and does not stand in for a mended one") {
  Rig rig(SmallConfig());
  Deliver(rig, {{.id = "a", .bad = true}, {.id = "a", .bad = true}});
  Deliver(rig, {{.id = "a", .bad = true}, {.id = "a"}});
  CHECK(rig.Queue("dead") == Counts{{"a", 1}});
  CHECK(rig.Queue("all") == Counts{{"a", 1}});
}

TEST_CASE("fingerprints last for the window and are then freed") {
  const bool rebuilt = GENERATE(false, true);
  Rig rig(SmallConfig());
  const auto events = NumberedEvents("e", 100);
  Deliver(rig, events);
  LetDaysPass(rig, 27);
  if (rebuilt) WipeFilterDisks(rig);
  rig.Settle(kDay - 5min);
  Deliver(rig, events);
  CHECK(rig.Queue("all") == OnceEach(events));

  LetDaysPass(rig, 8);
  CHECK(rig.Records("dedup.all").empty());
  CHECK(rig.tasks().at("filter.all.0").machines[0].disk->used_bytes() < 200);
  if (rebuilt) WipeFilterDisks(rig);
  Deliver(rig, events);
  CHECK(rig.Queue("all").at("e7") == 2);
}

TEST_CASE("a clock that jumps a year and back forgets nothing early, and rejects nothing") {
  const Duration jump = GENERATE(kYear, -kYear);
  Rig rig(SmallConfig());
  Deliver(rig, {{.id = "ancient"}});
  LetDaysPass(rig, 35);
  std::vector<TestEvent> events = NumberedEvents("before", 50);
  Deliver(rig, events);
  LetDaysPass(rig, 5);

  rig.clock().Jump(jump);
  std::ranges::copy(NumberedEvents("during", 50), std::back_inserter(events));
  Deliver(rig, events);
  LetDaysPass(rig, 5);
  Deliver(rig, events);

  rig.clock().Jump(-jump);
  std::ranges::copy(NumberedEvents("after", 50), std::back_inserter(events));
  LetDaysPass(rig, 5);
  Deliver(rig, events);
  events.push_back({.id = "ancient"});
  CHECK(rig.Queue("all") == OnceEach(events));
  CHECK(rig.Queue("dead").empty());

  LetDaysPass(rig, 36);
  CHECK(rig.Records("dedup.all").empty());
}

TEST_CASE("an event from a clock that is a year ahead waits in a join no longer than its neighbours") {
  config::Config config = SmallConfig();
  config.flows[0].join.Emplace() = {.table = {.events = {"$identify"}}, .wait = 1min};
  Rig rig(config);
  std::vector<TestEvent> events = NumberedEvents("e", 20);
  Must(rig.Send(events));
  Must(rig.SendStamped({events.emplace_back("ahead")}, rig.clock().Now() + kYear));
  rig.Settle();
  CHECK(rig.Queue("all").empty());
  rig.Settle(1min);
  CHECK(rig.Queue("all") == OnceEach(events));
  CHECK(rig.Audit().mismatches.empty());
}

TEST_CASE("a silent node holds expiry back, so that its late repeats are still dropped") {
  Rig rig(SmallConfig(), 1, 2);
  Deliver(rig, {{.id = "a"}});
  rig.tasks().at(rig.RelayOf(1)).paused = true;
  Must(rig.Send({{.id = "a"}, {.id = "b"}}, 1));
  LetDaysPass(rig, 40);
  CHECK(rig.Audit().incomplete.at(0).contains("node-1"));
  rig.tasks().at(rig.RelayOf(1)).paused = false;
  rig.Settle();
  CHECK(rig.Queue("all") == Counts{{"a", 1}, {"b", 1}});
  CHECK(rig.Audit().incomplete.empty());
}

TEST_CASE("what a retired node ships after the window is a dead letter, never a guess") {
  config::Config config = SmallConfig();
  config.flows[0].partitions = 1;
  Rig rig(config, 1, 2);
  Deliver(rig, {{.id = "a"}});
  rig.tasks().at(rig.RelayOf(1)).paused = true;
  Must(rig.Send({{.id = "a"}, {.id = "b"}, {.id = "b"}}, 1));
  CHECK(absl::IsNotFound(stage::RetireNode(rig.log(), "nobody")));
  Must(stage::RetireNode(rig.log(), "node-1"));
  LetDaysPass(rig, 40);
  CHECK(rig.Audit().incomplete.empty());
  rig.tasks().at(rig.RelayOf(1)).paused = false;
  rig.Settle();
  CHECK(rig.Queue("all") == Counts{{"a", 1}});
  CHECK(rig.Queue("dead") == Counts{{"a", 1}, {"b", 1}});
  CHECK(rig.Records("dead").at(0).contains(R"("reason":"too_late")"));
}

TEST_CASE("an event that failed in its flow can be replayed for a whole window, and no longer") {
  config::Config config = SmallConfig();
  config.flows[0].partitions = 1;
  Rig rig(config);
  Deliver(rig, {{.id = "forgotten"}});
  LetDaysPass(rig, 20);
  const WallTime failed_at = rig.clock().Now();
  const auto send_to_flow = [&](const std::string& id) {
    Must(rig.SendStamped({{.id = id}}, failed_at));
    rig.Settle();
  };
  rig.steps_fail = true;
  rig.Configure(config);
  for (const char* id : {"soon", "late"}) send_to_flow(id);
  rig.steps_fail = false;
  rig.Configure(config);
  LetDaysPass(rig, 20);
  for (const char* id : {"soon", "unknown"}) send_to_flow(id);
  LetDaysPass(rig, 20);
  send_to_flow("late");
  CHECK(rig.Queue("all") == Counts{{"forgotten", 1}, {"soon", 1}});
  CHECK(rig.Queue("dead") == Counts{{"soon", 1}, {"late", 2}, {"unknown", 1}});
}

TEST_CASE("a backlog older than the window is still deduplicated") {
  Rig rig(SmallConfig());
  Deliver(rig, {{.id = "a"}});
  for (const char* task : {"fanout.0", "fanout.1"}) rig.tasks().at(task).paused = true;
  Deliver(rig, {{.id = "a"}, {.id = "b"}});
  rig.Settle(2 * kWindow);
  for (const char* task : {"fanout.0", "fanout.1"}) rig.tasks().at(task).paused = false;
  rig.Settle();
  CHECK(rig.Queue("all") == Counts{{"a", 1}, {"b", 1}});
}

TEST_CASE("a split forgets no fingerprint, also of events that were on their way") {
  Rig rig(SmallConfig());
  std::vector<TestEvent> events = NumberedEvents("old", 300);
  Deliver(rig, events);
  for (const char* task : {"filter.all.0", "filter.all.1"}) rig.tasks().at(task).paused = true;
  std::ranges::copy(NumberedEvents("staged", 300), std::back_inserter(events));
  Deliver(rig, events);

  config::Config config = SmallConfig();
  config.flows[0].partitions = 8;
  rig.Configure(config);
  Deliver(rig, events);
  CHECK(rig.Queue("all").size() == 300);
  for (const char* task : {"filter.all.0", "filter.all.1"}) rig.tasks().at(task).paused = false;
  std::ranges::copy(NumberedEvents("new", 300), std::back_inserter(events));
  Deliver(rig, events);
  WipeFilterDisks(rig);
  Deliver(rig, events);
  CHECK(rig.Queue("all") == OnceEach(events));
  for (int partition = 0; partition < 8; ++partition) {
    CHECK(rig.CheckpointOf(absl::StrCat("filter.all.", partition)).filter().changelog_count() > 50);
  }
}

TEST_CASE("a backlog of large events that compress well is sifted in bounded transactions") {
  config::Config config = SmallConfig();
  config.flows[0].partitions = 1;
  Rig rig(config);
  rig.tasks().at("filter.all.0").paused = true;
  std::vector<TestEvent> events = NumberedEvents("e", 30);
  for (TestEvent& event : events) event.padding = 3 * kMiB;
  Deliver(rig, events);
  rig.tasks().at("filter.all.0").paused = false;
  for (std::size_t before = 0, turn = 0; turn < 100 && before < events.size(); ++turn, rig.clock().Advance(10ms)) {
    rig.Step("filter.all.0", 0);
    const std::size_t now = rig.CheckpointOf("filter.all.0").filter().changelog_count();
    REQUIRE(now - before <= 6);
    if (std::exchange(before, now) < now) rig.tasks().at("filter.all.0").machines[0].loop.reset();
  }
  CHECK(rig.Queue("all") == OnceEach(events));
}

TEST_CASE("a damaged store is rebuilt from the changelog") {
  Rig rig(SmallConfig());
  const auto events = NumberedEvents("e", 200);
  Deliver(rig, events);
  Rig::Task::Machine& machine = rig.tasks().at("filter.all.0").machines[0];
  machine.loop.reset();
  for (const std::string& name : Must(machine.disk->List("/dedup"))) machine.disk->FlipBit(Path("/dedup") / name, 20);
  Deliver(rig, events);
  Must(rig.tasks().at("filter.all.0").last_error);
  CHECK(rig.Queue("all") == OnceEach(events));
  CHECK(rig.Audit().flows.at(0).duplicates == 200);
}

TEST_CASE("a changelog that has lost fingerprints halts a rebuild until the gap is accepted") {
  Rig rig(SmallConfig());
  Deliver(rig, NumberedEvents("e", 50));
  const stream::Partition changelog{.stream = "dedup.all"};
  if (GENERATE(true, false)) {
    Must(rig.log().Trim(changelog, Must(rig.log().GetBounds(changelog)).end));
  } else {
    rig.log().Erase(changelog, stream::Offset{0});
  }
  WipeFilterDisks(rig);
  rig.Settle();
  CHECK(rig.CheckpointOf("filter.all.0").has_gap());
  Must(stage::SkipGap(rig.log(), "all"));
  Deliver(rig, NumberedEvents("new", 50));
  WipeFilterDisks(rig);
  Deliver(rig, NumberedEvents("new", 50));
  Must(rig.tasks().at("filter.all.0").last_error);
  CHECK(rig.Queue("all").size() == 100);
  CHECK(rig.Records("queue.all").size() == 100);
}

}  // namespace
}  // namespace oncelog::testing
