// What happens when records are lost or added behind the pipeline's back, and how the audit shows it.
#include <catch2/generators/catch_generators.hpp>

#include "audit/audit.h"
#include "rig/rig.h"
#include "stage/operations.h"
#include "support/checks.h"

namespace oncelog::testing {
namespace {

const stream::Partition kStaged{.stream = "staged.all"};
const stream::Partition kQueue{.stream = "queue.all"};

config::Config TwoFlows() {
  return SmallConfig({{.name = "all", .selection = {.events = {"*"}}, .partitions = 1},
                      {.name = "other", .selection = {.events = {"*"}}}});
}

stream::Offset OffsetOfLast(Rig& rig, const stream::Partition& partition,
                            const std::function<bool(std::string_view)>& wanted) {
  stream::Offset found = stream::Offset::kOldest;
  Must(stream::Scan(rig.log(), {.partition = partition}, [&](const stream::Message& message) {
    if (wanted(message.record.value)) found = message.offset;
    return absl::OkStatus();
  }));
  REQUIRE(found != stream::Offset::kOldest);
  return found;
}

bool HasFrames(std::string_view value) {
  v1::Block block;
  return block::Parse(value, block).ok() && !block.frames().empty();
}

TEST_CASE("a task that finds events missing halts alone until the gap is skipped") {
  const bool by_retention = GENERATE(true, false);
  Rig rig(TwoFlows());
  Must(rig.Send({{.id = "before"}}));
  rig.Settle();
  rig.tasks().at("filter.all.0").paused = true;
  Must(rig.Send({{.id = "lost1"}, {.id = "lost2"}}));
  rig.Settle();
  CHECK(rig.Audit().flows.at(0).in_flight == 2);
  CHECK(absl::IsFailedPrecondition(stage::SkipGap(rig.log(), "all").status()));
  if (by_retention) {
    Must(rig.log().Trim(kStaged, Must(rig.log().GetBounds(kStaged)).end));
  } else {
    rig.log().Erase(kStaged, OffsetOfLast(rig, kStaged, HasFrames));
  }
  rig.tasks().at("filter.all.0").paused = false;
  Must(rig.Send({{.id = "after"}}));
  rig.Settle();
  CHECK(rig.Queue("all") == Counts{{"before", 1}});
  CHECK(rig.Queue("other").size() == 4);

  CHECK(Must(stage::SkipGap(rig.log(), "all")) == std::vector<std::string>{"filter.all.0"});
  rig.Settle();
  CHECK(rig.Queue("all") == Counts{{"before", 1}, {"after", 1}});
  CHECK(rig.CheckpointOf("filter.all.0").skipped_events() == 2);
  CHECK_FALSE(rig.CheckpointOf("filter.all.0").has_gap());

  const audit::Report report = rig.Audit(true);
  REQUIRE(report.mismatches.size() == 1);
  CHECK(report.mismatches[0].stage == "filter");
  CHECK(report.flows.at(0).unexplained() == 2);
  CHECK(report.flows.at(1).unexplained() == 0);
  REQUIRE(report.events.size() == 2);
  CHECK(report.events[0].message_id.starts_with("lost"));
}

TEST_CASE("a record that is no block halts its reader, and skipping it loses no neighbour") {
  Rig rig(TwoFlows());
  rig.Settle();
  rig.tasks().at("filter.all.0").paused = true;
  Must(rig.Send({{.id = "before"}}));
  rig.Settle();
  Must(stream::AppendOne(rig.log(), kStaged, {.value = GENERATE("junk", "")}));
  Must(rig.Send({{.id = "after"}}));
  rig.tasks().at("filter.all.0").paused = false;
  rig.Settle();
  CHECK_FALSE(rig.Queue("all").contains("after"));
  Must(stage::SkipGap(rig.log(), "filter.all.0"));
  rig.Settle();
  CHECK(rig.Queue("all") == Counts{{"before", 1}, {"after", 1}});
  CHECK(rig.Audit(true).mismatches.empty());
}

TEST_CASE("a deep audit names a record deleted from a queue and one added, though the count is right") {
  Rig rig(TwoFlows());
  Must(rig.Send(NumberedEvents("e", 10)));
  rig.Settle();
  CHECK(rig.Audit(true).mismatches.empty());
  const std::vector<std::string> records = rig.Records(kQueue.stream);
  rig.log().Erase(kQueue, OffsetOfLast(rig, kQueue, [](std::string_view value) { return value.contains("\"e3\""); }));
  const auto copy = std::ranges::find_if(records, [](const std::string& record) { return record.contains("\"e5\""); });
  Must(stream::AppendOne(rig.log(), kQueue, {.value = *copy}));

  CHECK(rig.Audit().mismatches.empty());
  const audit::Report report = rig.Audit(true);
  REQUIRE(report.mismatches.size() == 1);
  CHECK(report.mismatches[0].stage == "queue");
  std::map<std::string, std::string> problems;
  for (const audit::StrayEvent& event : report.events) problems[event.message_id] = event.problem;
  CHECK(problems == std::map<std::string, std::string>{{"e3", "missing"}, {"e5", "doubled"}});
}

TEST_CASE("a deep audit finds a record that no filter wrote") {
  Rig rig(TwoFlows());
  rig.Settle();
  Must(stream::AppendOne(rig.log(), kQueue, {.value = GENERATE("not json", R"({"messageId":"x"})")}));
  const audit::Report report = rig.Audit(true);
  CHECK(report.mismatches.size() == 1);
  CHECK(report.events.at(0).problem == "foreign");
}

TEST_CASE("one event can be traced through every stage") {
  Rig rig(SmallConfig());
  Must(rig.Send({{.id = "a"}, {.id = "b"}, {.id = "a"}}));
  rig.Settle();
  std::vector<std::string> places;
  for (const audit::Sighting& sighting : Must(audit::Trace(rig.log(), rig.config(), "a"))) {
    places.push_back(sighting.stream.substr(0, sighting.stream.find('.')));
  }
  CHECK(places == std::vector<std::string>{"ingest", "ingest", "pool", "pool", "staged", "staged", "queue"});
}

TEST_CASE("damage in the disk log shows in the audit, and later events flow") {
  Rig rig(SmallConfig());
  for (const char* id : {"damaged", "later"}) Must(rig.Send({{.id = id}}));
  for (const std::string& name : Must(rig.node(0).disk.List("/access"))) {
    if (name.ends_with("wal1")) rig.node(0).disk.FlipBit(Path("/access") / name, 40);
  }
  rig.CutPower(0);
  rig.Settle();
  CHECK(rig.Queue("all") == Counts{{"later", 1}});
  CHECK(rig.Audit().mismatches.at(0).stage == "access");
}

TEST_CASE("under `ack: kafka` the answer waits for the relay's commit") {
  config::Config config = SmallConfig();
  config.access.ack = config::Ack::kKafka;
  Rig rig(config);
  rig.Settle();
  std::optional<absl::Status> answer;
  rig.SendAsync({{.id = "a"}}, 0, [&](const absl::Status& status) { answer = status; });
  rig.log().next_fault = [] { return MemoryLog::Fault::kFails; };
  rig.Settle();
  CHECK_FALSE(answer.has_value());
  rig.log().next_fault = [] { return MemoryLog::Fault::kNone; };
  for (int turn = 0; turn < 10 && !answer; ++turn, rig.clock().Advance(50ms)) rig.Step(rig.RelayOf(0), 0);
  Must(answer.value());
  rig.tasks().at(rig.RelayOf(0)).paused = true;
  rig.Settle();
  CHECK(rig.Queue("all") == Counts{{"a", 1}});
}

}  // namespace
}  // namespace oncelog::testing
