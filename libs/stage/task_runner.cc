#include "stage/task_runner.h"

#include <sys/resource.h>
#include <unistd.h>

#include <thread>

#include "absl/strings/str_cat.h"

namespace oncelog::stage {
namespace {

constexpr Duration kTurn = 250ms;  // How soon an idle task notices a stop.
constexpr Duration kPatience = 60s;
constexpr int kNiceness = 10;
constexpr int kCommitsPerCoreSecond = 30;

CommitBudget& BudgetOfProcess() {
  static CommitBudget budget(kCommitsPerCoreSecond *
                             std::max(static_cast<int>(std::thread::hardware_concurrency()), 2));
  return budget;
}

class TaskRunner {
 public:
  TaskRunner(const runtime::Context& context, TaskSpec spec)
      : context_(context), spec_(std::move(spec)), meters_(spec_.name) {}

  absl::Status LiveOnce(Worker& worker) {
    // Where all share a process, answers to clients and the feed should not wait for a stage's burst of work.
    if (context_.standalone)
      ::setpriority(PRIO_PROCESS, ::gettid(), ::getpriority(PRIO_PROCESS, ::getpid()) + kNiceness);
    Loop loop(context_.log, context_.clock, meters_, OptionsFor(worker), spec_.make_stage());
    absl::Status status = Run(loop, worker);
    if (status.ok() || absl::IsCancelled(status)) return status;

    reached_ = loop.reached().value_or(std::min(reached_, loop.left_at().value_or(reached_)));
    meters_.lag_seconds.Set(ToSeconds(context_.clock.Now() - reached_));
    if (!loop.Fail(status)) {
      meters_.restarts.Increment();
      return status;
    }
    meters_.halted.Set(1);
    worker.NeedsOperator();
    return absl::DataLossError(
        absl::StrCat(status.message(), "; `oncelog admin skip ", spec_.name, "` accepts the gap"));
  }

 private:
  LoopOptions OptionsFor(Worker& worker) const {
    LoopOptions options = PaceFor(context_.config, spec_.name, spec_.place);
    options.linger = spec_.linger;
    options.tail = spec_.tail;
    if (context_.config.kafka) options.budget = &BudgetOfProcess();
    options.keep_alive = [&worker] {
      worker.Working();
      return worker.stop_token().stop_requested() ? absl::CancelledError("stopping") : absl::OkStatus();
    };
    return options;
  }

  absl::Status Run(Loop& loop, Worker& worker) {
    if (!spec_.streams.empty()) RETURN_IF_ERROR(context_.log.Ensure(spec_.streams));
    spec_.streams.clear();
    RETURN_IF_ERROR(loop.Start());
    while (!worker.stop_token().stop_requested()) {
      RETURN_IF_ERROR(loop.Turn(kTurn).status());
      meters_.halted.Set(0);
      worker.Working();
    }
    if (context_.clock.Steady() >= worker.deadline()) return absl::OkStatus();
    bool more = true;
    while (more && context_.clock.Steady() < worker.deadline()) {
      ASSIGN_OR_RETURN(more, loop.Turn(context_.config.commit_interval / 2));
    }
    return loop.Finish(!more);
  }

  const runtime::Context& context_;
  TaskSpec spec_;
  Meters meters_;
  WallTime reached_ = context_.clock.Now();
};

}  // namespace

std::unique_ptr<Worker> RunTask(const runtime::Context& context, TaskSpec spec) {
  const std::string name = spec.name;
  // Access takes events while its relay cannot reach Kafka.
  const metrics::Health::Probe::Options options{.patience = kPatience, .needed_for_ready = spec.place != Place::kFirst};
  auto runner = std::make_shared<TaskRunner>(context, std::move(spec));
  return std::make_unique<Worker>(context.health, name, options,
                                  [runner](Worker& worker) { return runner->LiveOnce(worker); });
}

}  // namespace oncelog::stage
