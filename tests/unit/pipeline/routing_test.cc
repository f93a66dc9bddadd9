#include "absl/strings/str_cat.h"
#include "fanout/busy_names.h"
#include "rig/rig.h"
#include "stage/operations.h"
#include "support/checks.h"

namespace oncelog::testing {
namespace {

config::Flow FlowOf(std::string name, std::vector<std::string> events) {
  return {.name = std::move(name), .selection = {.events = std::move(events)}};
}

std::uint64_t WrittenTo(Rig& rig, const std::string& stream) {
  std::uint64_t count = 0;
  for (const char* task : {"fanout.0", "fanout.1"}) {
    const v1::Checkpoint checkpoint = rig.CheckpointOf(task);
    for (const v1::Output& output : checkpoint.outputs()) count += output.stream() == stream ? output.count() : 0;
  }
  return count;
}

void CheckBalanced(Rig& rig) {
  const audit::Report report = rig.Audit(true);
  for (const audit::Mismatch& mismatch : report.mismatches) FAIL_CHECK(mismatch.stage << ": " << mismatch.detail);
  for (const audit::Balance& balance : report.flows) CHECK(balance.unexplained() == 0);
}

TEST_CASE("a pinned name has its own stream even if the relay has not heard of it") {
  config::Config config = SmallConfig();
  config.fanout.pinned = {"Paid"};
  config.fanout.pools = 1;
  Rig rig(config);
  Must(rig.Send({{.id = "a", .name = "Paid"}, {.id = "b"}, {.id = "c", .name = "Paid"}}));
  for (int turn = 0; turn < 3; ++turn, rig.clock().Advance(1s)) rig.Step(rig.RelayOf(0), 0);
  rig.Settle();
  CHECK(WrittenTo(rig, "event.0") == 2);
  CHECK(WrittenTo(rig, "pool.0") == 1);
  CHECK(rig.Queue("all").size() == 3);
}

TEST_CASE("a busy name moves to its own stream, and a flow that reads only its pool loses nothing") {
  config::Config config = SmallConfig({FlowOf("hot", {"Hot"})});
  config.fanout.promote_rate = 5;
  Rig rig(config);
  Counts expected;
  for (int round = 0; round < 8; ++round) {
    const auto events = NumberedEvents(absl::StrCat(round, "-"), 200, "Hot");
    expected.merge(OnceEach(events));
    Must(rig.Send(events));
    Must(rig.Send({{.id = absl::StrCat("rare", round), .name = "Rare"}}));
    rig.Settle();
  }
  CHECK(WrittenTo(rig, "event.0") >= 200);
  CHECK(WrittenTo(rig, "event.1") == 0);
  CHECK(rig.Queue("hot") == expected);
  CHECK(rig.CheckpointOf("flow.hot.1").inputs_size() == 2);
  CheckBalanced(rig);
}

TEST_CASE("invented names neither earn a stream nor hide a busy one") {
  fanout::BusyNames names;
  for (int i = 0; i < 200'000; ++i) {
    names.Add(absl::StrCat("invented", i), 1);
    if (i % 20 == 0) names.Add("busy", 1);
  }
  CHECK(names.Take(5'000) == std::vector<std::string>{"busy"});
  CHECK(names.Take(1).empty());
}

TEST_CASE("a flow added later starts where it says") {
  Rig rig(SmallConfig());
  Must(rig.Send({{.id = "first"}}));
  rig.Settle();
  const WallTime between = rig.clock().Now();
  Must(rig.Send({{.id = "second"}}));
  rig.Settle();

  config::Config config =
      SmallConfig({FlowOf("all", {"*"}), FlowOf("earliest", {"*"}), FlowOf("latest", {"*"}), FlowOf("timed", {"*"})});
  config.flows[2].start.kind = config::Start::Kind::kLatest;
  config.flows[3].start = {.kind = config::Start::Kind::kTime, .time = between};
  rig.Configure(config);
  rig.Settle();
  Must(rig.Send({{.id = "third"}}));
  rig.Settle();
  CHECK(rig.Queue("all") == Counts{{"first", 1}, {"second", 1}, {"third", 1}});
  CHECK(rig.Queue("earliest") == rig.Queue("all"));
  CHECK(rig.Queue("timed") == Counts{{"second", 1}, {"third", 1}});
  CHECK(rig.Queue("latest") == Counts{{"third", 1}});
  CheckBalanced(rig);
  CHECK(rig.Audit().flows[2].before_start == 2);
}

TEST_CASE("an edit applies from then on") {
  Rig rig(SmallConfig({FlowOf("team", {"n0"})}));
  const auto send_all_names = [&](std::string_view round) {
    for (int name = 0; name < 6; ++name)
      Must(rig.Send({{.id = absl::StrCat(round, name), .name = absl::StrCat("n", name)}}));
    rig.Settle(2min);
  };
  send_all_names("a");
  rig.Configure(SmallConfig({FlowOf("team", {"*"})}));
  send_all_names("b");
  rig.Configure(SmallConfig({FlowOf("team", {"n1"})}));
  send_all_names("c");
  rig.Configure(SmallConfig({FlowOf("team", {"*"})}));
  send_all_names("d");
  Counts expected = {{"a0", 1}, {"c1", 1}};
  expected.merge(OnceEach(NumberedEvents("b", 6)));
  expected.merge(OnceEach(NumberedEvents("d", 6)));
  CHECK(rig.Queue("team") == expected);
  CheckBalanced(rig);
}

TEST_CASE("an edit made while the clock is ahead drops nothing afterwards") {
  Rig rig(SmallConfig({FlowOf("team", {"n0"})}));
  rig.clock().Jump(std::chrono::days(365));
  rig.Settle();
  rig.Configure(SmallConfig({FlowOf("team", {"*"})}));
  rig.Settle();
  rig.clock().Jump(-std::chrono::days(365));
  for (int name = 0; name < 6; ++name)
    Must(rig.Send({{.id = absl::StrCat("e", name), .name = absl::StrCat("n", name)}}));
  rig.Settle();
  CHECK(rig.Queue("team") == OnceEach(NumberedEvents("e", 6)));
}

TEST_CASE("an edit that is undone on a trimmed stream leaves the audit balanced") {
  Rig rig(SmallConfig());
  for (int round = 0; round < 4; ++round) {
    for (int name = 0; name < 12; ++name)
      Must(rig.Send({{.id = absl::StrCat(round, "-", name), .name = absl::StrCat("n", name)}}));
    rig.Settle(2min);
    for (int lane = 0; round == 1 && lane < 6; ++lane) {
      const stream::Partition pool{.stream = absl::StrCat("pool.", lane / 2), .index = lane % 2};
      Must(rig.log().Trim(pool, Must(rig.log().GetBounds(pool)).end));
    }
  }
  for (const char* pattern : {"other", "*"}) {
    rig.Configure(SmallConfig({FlowOf("all", {pattern})}));
    rig.Settle(2min);
  }
  CheckBalanced(rig);
}

TEST_CASE("`start` means nothing to a flow that has begun") {
  config::Config config = SmallConfig();
  Rig rig(config);
  rig.Settle();
  config.flows[0].start = {.kind = config::Start::Kind::kTime, .time = rig.clock().Now() + 1h};
  rig.Configure(config);
  Must(rig.Send({{.id = "a"}}));
  rig.Settle();
  CHECK(rig.Queue("all") == Counts{{"a", 1}});
}

TEST_CASE("a flow that was removed for good starts afresh under the same name") {
  Rig rig(SmallConfig());
  Must(rig.Send({{.id = "a"}}));
  rig.Settle();
  CHECK(absl::IsFailedPrecondition(stage::RemoveFlow(rig.log(), rig.config(), "all")));
  rig.Configure(SmallConfig({}));
  Must(stage::RemoveFlow(rig.log(), rig.config(), "all"));
  CHECK(absl::IsNotFound(stage::RemoveFlow(rig.log(), rig.config(), "all")));
  rig.Configure(SmallConfig());
  rig.Settle();
  CHECK(rig.Queue("all") == Counts{{"a", 1}});
  CheckBalanced(rig);
}

TEST_CASE("another number of pools is refused") {
  Rig rig(SmallConfig());
  rig.Settle();
  config::Config config = SmallConfig();
  config.fanout.pools = 4;
  rig.Configure(config);
  rig.Settle();
  CHECK(absl::IsFailedPrecondition(rig.tasks().at("fanout.0").last_error));
}

}  // namespace
}  // namespace oncelog::testing
