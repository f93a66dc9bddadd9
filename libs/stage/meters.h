#pragma once

#include <string>
#include <vector>

#include "metrics/metrics.h"
#include "stage/ledger.h"

namespace oncelog::stage {

// The metrics of one task. Events are counted once their transaction has committed.
struct Meters {
  explicit Meters(const std::string& task);
  Meters(const Meters&) = delete;
  Meters& operator=(const Meters&) = delete;
  // Another process may take the task over, so what this one last saw must not keep an alert firing.
  ~Meters();

  void Count(const TermCounts& counts) const;

  metrics::Labels stage_labels;
  metrics::Labels task_labels;
  metrics::Counter& events_in;
  metrics::Counter& events_out;
  metrics::Counter& duplicates;
  metrics::Counter& dead_letters;
  metrics::Counter& not_selected;
  metrics::Counter& skipped;
  metrics::Counter& commits;
  metrics::Counter& restarts;
  metrics::Histogram& commit_seconds;
  metrics::Histogram& latency_seconds;
  metrics::Gauge& lag_seconds;
  metrics::Gauge& watermark_age_seconds;
  metrics::Gauge& halted;
};

}  // namespace oncelog::stage
