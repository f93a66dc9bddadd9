#include "stage/commit_budget.h"

#include <deque>
#include <vector>

#include "stage/loop.h"
#include "stream/embedded.h"
#include "support/checks.h"
#include "support/manual_clock.h"
#include "support/temp_folder.h"
#include "topology/topology.h"

namespace oncelog::stage {
namespace {

using testing::Must;

// Reads an event in each turn.
class BusyStage final : public Stage {
 public:
  explicit BusyStage(int& commits) : commits_(commits) {}

  absl::Status Start(Task& task) override {
    task_ = &task;
    return absl::OkStatus();
  }
  absl::StatusOr<bool> Gather(Duration& /*wait*/) override {
    task_->Book(v1::LedgerLine::TERM_READ, "shop", 0, {.count = 1});
    task_->NoteWork(task_->clock().Now());
    return false;
  }
  absl::Status AfterCommit() override {
    ++commits_;
    return absl::OkStatus();
  }

 private:
  int& commits_;
  Task* task_ = nullptr;
};

// Each task's commits in four seconds, at a pace of five a second and with 20 a second for all.
std::vector<int> CommitsOfBusyTasks(int tasks) {
  const testing::TempFolder folder;
  testing::ManualClock clock;
  const auto log = Must(stream::OpenEmbedded({.folder = folder.path()}));
  Must(log->Ensure(topology::SharedStreams({})));
  const Meters meters("busy");
  CommitBudget budget(20);
  std::vector<int> commits(tasks);
  std::deque<Loop> loops;
  for (int& count : commits) {
    const LoopOptions options{
        .task = std::to_string(loops.size()), .commit_interval = 200ms, .heartbeat = 1h, .budget = &budget};
    Must(loops.emplace_back(*log, clock, meters, options, std::make_unique<BusyStage>(count)).Start());
    count = 0;
  }
  for (int step = 0; step < 400; ++step) {
    clock.Advance(10ms);
    for (Loop& loop : loops) Must(loop.Turn(0s));
  }
  return commits;
}

TEST_CASE("a few busy tasks keep their pace, and many share the budget evenly") {
  CHECK(CommitsOfBusyTasks(3) == std::vector(3, 20));
  const auto [fewest, most] = std::ranges::minmax(CommitsOfBusyTasks(20));
  CHECK(fewest >= 4);
  CHECK(most <= 5);
}

}  // namespace
}  // namespace oncelog::stage
