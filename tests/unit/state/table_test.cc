#include "state/table.h"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_range.hpp>
#include <map>
#include <random>

#include "rig/memory_log.h"
#include "stage/loop.h"
#include "support/checks.h"
#include "support/manual_clock.h"
#include "support/temp_folder.h"
#include "topology/topology.h"

namespace oncelog::state {
namespace {

using Contents = std::map<std::string, std::string>;
using testing::MemoryLog;
using testing::Must;

const stream::Partition kChangelog{.stream = "changes"};

class Keeper final : public stage::Stage {
 public:
  explicit Keeper(Path folder) : folder_(std::move(folder)) {}

  absl::Status Start(stage::Task& task) override {
    ASSIGN_OR_RETURN(table, Table::Open(task, {.changelog = kChangelog, .folder = folder_, .sweep_after_bytes = 512}));
    return absl::OkStatus();
  }
  absl::Status BeforeCommit() override { return table->BeforeCommit(); }
  absl::Status AfterCommit() override { return table->AfterCommit(); }

  std::unique_ptr<Table> table;

 private:
  Path folder_;
};

struct Machines {
  Machines() {
    Must(log.Ensure(topology::SharedStreams({})));
    Must(log.Ensure(std::vector<stream::Spec>{{.name = kChangelog.stream, .keep = stream::Keep::kUntilTrimmed}}));
  }

  absl::Status StartOn(const std::string& machine) {
    loop.reset();
    auto stage = std::make_unique<Keeper>(folder.path() / machine);
    keeper = stage.get();
    loop.emplace(log, clock, meters, stage::LoopOptions{.task = "keeper.0"}, std::move(stage));
    return loop->Start();
  }

  Contents Committed() const {
    Contents contents;
    Must(keeper->table->Scan(
        "", [&](std::string_view key, std::string_view value) { return contents.emplace(key, value).second; }));
    return contents;
  }

  testing::TempFolder folder;
  MemoryLog log;
  testing::ManualClock clock;
  stage::Meters meters{"keeper.0"};
  Keeper* keeper = nullptr;
  std::optional<stage::Loop> loop;
};

TEST_CASE("a table holds what was committed, through failed commits, moves and sweeps") {
  std::mt19937 random(GENERATE(range(1, 4)));
  Machines machines;
  Must(machines.StartOn("a"));
  Contents committed;
  for (int round = 0; round < 300; ++round) {
    Contents changed = committed;
    for (int change = 0; change < 5; ++change) {
      const std::string key = absl::StrCat("k", random() % 40);
      const std::string value = random() % 4 == 0 ? "" : absl::StrCat("v", round, ".", change);
      changed[key] = value;
      machines.keeper->table->Put(key, value);
      REQUIRE(Must(machines.keeper->table->Get(key)) == value);
    }
    std::erase_if(changed, [](const auto& item) { return item.second.empty(); });

    const auto fault = random() % 15 == 0 ? static_cast<MemoryLog::Fault>(1 + (random() % 2)) : MemoryLog::Fault::kNone;
    machines.log.next_fault = [fault] { return fault; };
    const bool succeeded = machines.loop->Finish(false).ok();
    machines.log.next_fault = [] { return MemoryLog::Fault::kNone; };
    if (!succeeded || random() % 50 == 0) Must(machines.StartOn(random() % 2 == 0 ? "a" : "b"));

    const Contents found = machines.Committed();
    REQUIRE((found == changed || (!succeeded && found == committed)));
    committed = found;
  }
  const stream::Bounds bounds = Must(machines.log.GetBounds(kChangelog));
  CHECK(std::to_underlying(bounds.oldest) > std::to_underlying(bounds.end) / 2);
  Must(machines.StartOn("new"));
  CHECK(machines.Committed() == committed);
}

TEST_CASE("a changelog that lacks a record is a gap") {
  Machines machines;
  Must(machines.StartOn("a"));
  for (const char* key : {"x", "y"}) {
    machines.keeper->table->Put(key, "1");
    Must(machines.loop->Finish(false));
  }
  Must(machines.log.Trim(kChangelog, stream::Offset{1}));
  CHECK(absl::IsDataLoss(machines.StartOn("b")));
}

}  // namespace
}  // namespace oncelog::state
