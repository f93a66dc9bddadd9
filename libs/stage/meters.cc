#include "stage/meters.h"

#include "topology/topology.h"

namespace oncelog::stage {
namespace {

using metrics::GetCounter;
using metrics::GetGauge;
using metrics::GetSeconds;

metrics::Labels StageLabels(const std::string& task) {
  return {{"stage", task.substr(0, task.find('.'))}, {"flow", std::string(topology::FlowOfTask(task))}};
}

metrics::Labels TaskLabels(const std::string& task) {
  metrics::Labels labels = StageLabels(task);
  labels["task"] = task;
  return labels;
}

}  // namespace

Meters::Meters(const std::string& task)
    : stage_labels(StageLabels(task)),
      task_labels(TaskLabels(task)),
      events_in(GetCounter("stage_events_in_total", "Events that a stage has read", stage_labels)),
      events_out(GetCounter("stage_events_out_total", "Events that a stage has passed on", stage_labels)),
      duplicates(GetCounter("stage_duplicates_total", "Repeats that a stage has dropped", stage_labels)),
      dead_letters(GetCounter("stage_dead_letters_total", "Dead letters that a stage has listed", stage_labels)),
      not_selected(GetCounter("stage_not_selected_total", "Events read that the flow does not want", stage_labels)),
      skipped(GetCounter("stage_skipped_events_total", "Events lost in gaps that an operator skipped", stage_labels)),
      commits(GetCounter("stage_commits_total", "Transactions committed", stage_labels)),
      restarts(GetCounter("stage_restarts_total", "Restarts of a task from its checkpoint", stage_labels)),
      commit_seconds(GetSeconds("stage_commit_seconds", "Time to commit a transaction", stage_labels)),
      latency_seconds(
          GetSeconds("stage_latency_seconds", "Age of a transaction's oldest input at commit", stage_labels)),
      lag_seconds(GetGauge("task_lag_seconds", "How far a task is behind its input", task_labels)),
      watermark_age_seconds(GetGauge("task_watermark_age_seconds", "Age of a task's watermark", task_labels)),
      halted(GetGauge("task_halted", "1 while a task waits for an operator", task_labels)) {}

Meters::~Meters() {
  for (metrics::Gauge* gauge : {&lag_seconds, &watermark_age_seconds, &halted}) gauge->Set(0);
}

void Meters::Count(const TermCounts& counts) const {
  using Line = v1::LedgerLine;
  const auto add = [](metrics::Counter& counter, std::uint64_t count) {
    counter.Increment(static_cast<double>(count));
  };
  add(events_in, counts[Line::TERM_ACCEPTED] + counts[Line::TERM_READ] + counts[Line::TERM_REPLAYED]);
  add(events_out, counts[Line::TERM_WROTE] + counts[Line::TERM_DELIVERED]);
  add(duplicates, counts[Line::TERM_DUPLICATE]);
  add(dead_letters, counts[Line::TERM_DEAD_LETTER]);
  add(not_selected, counts[Line::TERM_NOT_SELECTED] + counts[Line::TERM_BEFORE_START] + counts[Line::TERM_DROPPED]);
}

}  // namespace oncelog::stage
