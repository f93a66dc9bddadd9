// Runs the real pipeline under random faults. ONCELOG_SEED replays one seed; ONCELOG_SEEDS sets how many run.
#include <catch2/generators/catch_generators_range.hpp>
#include <cstdlib>
#include <random>
#include <set>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "rig/rig.h"
#include "support/checks.h"

namespace oncelog::testing {
namespace {

constexpr int kNodes = 2;
constexpr int kSteps = 1'500;

int FromEnvironment(const char* name, int otherwise) {
  const char* text = std::getenv(name);
  int number = 0;
  return text != nullptr && absl::SimpleAtoi(text, &number) ? number : otherwise;
}

config::Config Configuration() {
  config::Config config = SmallConfig({
      {.name = "all", .selection = {.events = {"*"}}},
      {.name = "some", .selection = {.events = {"name-1", "name-5"}, .sources = {"shop"}}, .partitions = 1},
  });
  config.retention = std::chrono::days(3650);  // So that the audit reaches across the jumps of the clock.
  config.fanout.pinned = {"name-5"};
  config.fanout.promote_rate = 1;
  config.fanout.promote_window = 3s;
  return config;
}

class Simulation {
 public:
  explicit Simulation(int seed) : random_(seed), rig_(Configuration(), seed, kNodes) {}

  void Run() {
    for (int step = 0; step < kSteps; ++step) {
      rig_.log().next_fault = [this] { return LogFault(); };
      Act();
      rig_.log().next_fault = [] { return MemoryLog::Fault::kNone; };
      if (OneIn(300)) CheckAudit(rig_.Audit());
      if (OneIn(900)) Split();
    }
    Heal();
    CheckQueues();
  }

 private:
  int Below(std::size_t limit) { return static_cast<int>(random_() % limit); }
  bool OneIn(int count) { return Below(count) == 0; }
  auto& AnyTask() { return *std::next(rig_.tasks().begin(), Below(rig_.tasks().size())); }

  void Act() {
    rig_.clock().Advance(Below(40) * 1ms);
    if (OneIn(500)) rig_.clock().Jump(std::chrono::days(OneIn(2) ? 365 : -365));
    if (OneIn(8)) Send();
    if (OneIn(50)) BreakAccess(Below(kNodes));
    if (OneIn(25)) BreakTask(AnyTask().second);
    for (int turns = 0; turns < 4; ++turns) {
      auto& [name, task] = AnyTask();
      const int zombie = 1 - task.owner;
      running_ = name;
      rig_.Step(name, task.machines[zombie].loop && OneIn(3) ? zombie : task.owner);
    }
  }

  void Send() {
    std::vector<TestEvent> events;
    for (int count = 1 + Below(12); count > 0; --count) {
      if (sent_.empty() || !OneIn(3)) {
        sent_.push_back({.id = absl::StrCat("e", sent_.size()),
                         .name = absl::StrCat("name-", Below(1 + Below(8))),
                         .source = OneIn(4) ? "site" : "shop",
                         .bad = OneIn(30)});
        events.push_back(sent_.back());
      } else {
        events.push_back(sent_[Below(sent_.size())]);
      }
    }
    const bool acknowledged = rig_.Send(events, Below(kNodes)).ok();
    (acknowledged ? copies_acknowledged_ : copies_in_doubt_) += std::ssize(events);
    for (const TestEvent& event : events) {
      if (acknowledged) acknowledged_.insert(event.id);
    }
  }

  void BreakDisk(FaultyFileSystem& disk) {
    const int kind = Below(5);
    if (kind == 0) disk.FailNextSync();
    if (kind == 1) disk.FailNextWrite();
    if (kind == 2) disk.SetCapacity(disk.used_bytes() + Below(2'000));
    if (kind == 3) disk.HaltAfter(Below(6));
    if (kind == 4) disk.SetCapacity(UINT64_MAX);
  }

  void BreakAccess(int node) {
    if (OneIn(2)) {
      BreakDisk(rig_.node(node).disk);
    } else {
      rig_.node(node).disk.SetCapacity(UINT64_MAX);
      rig_.CutPower(node);
    }
  }

  void BreakTask(Rig::Task& task) {
    Rig::Task::Machine& machine = task.machines[task.owner];
    const int kind = Below(5);
    if (kind == 0) task.owner = 1 - task.owner;  // The old owner lives on as a zombie.
    if (kind == 1) BreakDisk(*machine.disk);
    if (kind >= 2) machine.loop.reset();
    if (kind == 3) machine.disk->PowerCut();
    if (kind == 4) machine.disk = std::make_unique<FaultyFileSystem>(random_());
  }

  MemoryLog::Fault LogFault() {
    // A filter has local state, which a takeover at just the wrong call can leave behind its changelog.
    if (OneIn(running_.starts_with("filter.") ? 12 : 40)) FreezeAndTakeOver();
    if (!OneIn(60)) return MemoryLog::Fault::kNone;
    return OneIn(2) ? MemoryLog::Fault::kFails : MemoryLog::Fault::kWorksButReportsFailure;
  }

  // The running task freezes in the middle of a call, while another machine takes it over and gets work done.
  void FreezeAndTakeOver() {
    Rig::Task& task = rig_.tasks().at(running_);
    if (running_.starts_with("relay.") || task.machines[1 - task.owner].busy) return;
    task.owner = 1 - task.owner;
    for (int turns = 0; turns < 4; ++turns) {
      rig_.Step(running_, task.owner);
      rig_.clock().Advance(60ms);
    }
  }

  void Split() {
    config::Config config = rig_.config();
    config::Flow& flow = config.flows[Below(2)];
    flow.partitions = std::min(8, flow.partitions << (1 + Below(2)));
    rig_.Configure(std::move(config));
  }

  void Heal() {
    for (auto& [name, task] : rig_.tasks()) {
      for (Rig::Task::Machine& machine : task.machines) {
        machine.loop.reset();
        machine.disk->PowerCut();
        machine.disk->SetCapacity(UINT64_MAX);
      }
    }
    for (int node = 0; node < kNodes; ++node) {
      rig_.node(node).disk.SetCapacity(UINT64_MAX);
      rig_.CutPower(node);
    }
    rig_.Settle();
  }

  static void CheckAudit(const audit::Report& report) {
    for (const audit::Mismatch& mismatch : report.mismatches)
      FAIL(mismatch.stage << " " << mismatch.flow << ": " << mismatch.detail);
    for (const audit::Balance& balance : report.flows) REQUIRE(balance.unexplained() == 0);
  }

  void CheckQueues() {
    for (const auto& [name, task] : rig_.tasks()) Must(While(name, task.last_error));
    const audit::Report report = rig_.Audit(true);
    CheckAudit(report);
    // The filter would hide a copy made before it, so count those too.
    REQUIRE(report.flows.at(0).accepted >= copies_acknowledged_);
    REQUIRE(report.flows.at(0).accepted <= copies_acknowledged_ + copies_in_doubt_);
    REQUIRE(report.flows.at(0).in_flight == 0);
    CheckEachOnce(acknowledged_);

    // A fingerprint that a fault has made the filter forget, or remember wrongly, shows once all are retried.
    Must(rig_.Send(sent_));
    rig_.Settle();
    std::set<std::string> all;
    for (const TestEvent& event : sent_) all.insert(event.id);
    CheckEachOnce(all);
  }

  void CheckEachOnce(const std::set<std::string>& promised) {
    const auto check = [&](const std::string& queue, const auto& belongs) {
      Counts counts = rig_.Queue(queue);
      for (const TestEvent& event : sent_) {
        const int most = belongs(event) ? 1 : 0;
        const int least = promised.contains(event.id) ? most : 0;
        if (counts[event.id] < least || counts[event.id] > most)
          FAIL(queue << " has " << counts[event.id] << " of " << event.id);
      }
      REQUIRE(counts.size() == sent_.size());
    };
    check("dead", [](const TestEvent& event) { return event.bad; });
    for (const config::Flow& flow : rig_.config().flows) {
      check(flow.name,
            [&](const TestEvent& event) { return !event.bad && flow.selection.Wants(event.source, event.name); });
    }
  }

  std::mt19937_64 random_;
  Rig rig_;
  std::string running_;
  std::vector<TestEvent> sent_;
  std::set<std::string> acknowledged_;
  std::int64_t copies_acknowledged_ = 0;
  std::int64_t copies_in_doubt_ = 0;
};

TEST_CASE("acknowledged events arrive exactly once, whatever fails") {
  const int only = FromEnvironment("ONCELOG_SEED", 0);
  const int seed = GENERATE_COPY(
      Catch::Generators::range(std::max(only, 1), 1 + (only > 0 ? only : FromEnvironment("ONCELOG_SEEDS", 300))));
  INFO("replay with ONCELOG_SEED=" << seed);
  Simulation(seed).Run();
}

}  // namespace
}  // namespace oncelog::testing
