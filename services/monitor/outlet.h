#pragma once

#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "metrics/metrics.h"
#include "stream/log.h"

namespace oncelog::monitor {

// The writer of one partition's output. What it cannot write it drops and counts, so that reading goes on.
class Outlet {
 public:
  Outlet(stream::Log& log, const Clock& clock, int partition, std::vector<stream::Spec> streams);

  // `events` is how many `batch` holds.
  void Write(const stream::Batch& batch, std::uint64_t events);
  // Frees the partition's report pages that are older than `window`. Does nothing on most calls.
  void TrimPages(Duration window);

 private:
  absl::Status Commit(const stream::Batch& batch);

  stream::Log& log_;
  const Clock& clock_;
  const int partition_;
  const std::vector<stream::Spec> streams_;
  std::unique_ptr<stream::Writer> writer_;
  SteadyTime retry_at_;
  absl::Status last_outcome_;
  std::deque<std::pair<SteadyTime, stream::Offset>> page_ends_;
  metrics::Counter& unwritten_ =
      metrics::GetCounter("monitor_unwritten_events_total", "VIP and grey events whose write failed");
};

}  // namespace oncelog::monitor
