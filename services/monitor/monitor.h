#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>

#include "monitor/intake.h"
#include "monitor/picker.h"
#include "monitor/rates.h"
#include "monitor/sampler.h"

namespace oncelog::monitor {

// All the work of one copy, in turns on one thread. After an error the same call may be made again.
class Monitor {
 public:
  // `latest_rules` is asked before each block, so that no event sent after a reload meets the old rules.
  Monitor(const runtime::Context& context, std::function<std::shared_ptr<const Rules>()> latest_rules);

  absl::Status Assign(const std::set<int>& partitions);
  // Reads for up to `wait`, and does what is due. Needs at least one partition.
  absl::Status Turn(Duration wait);
  // Writes all that is pending.
  void Finish() { Write(true); }

  bool idle() const { return pickers_.empty(); }

 private:
  void AdoptRules();
  absl::Status SkipAhead();
  void OnBlock(int partition, const v1::Block& block, std::uint64_t missed);
  void OnFrame(const v1::Frame& frame, Picker& picker);
  void Write(bool last);

  const runtime::Context& context_;
  std::function<std::shared_ptr<const Rules>()> latest_rules_;
  std::shared_ptr<const Rules> rules_;
  std::unique_ptr<Intake> intake_;
  std::set<int> intake_partitions_;
  std::map<int, std::unique_ptr<Picker>> pickers_;  // By the partitions that this copy owns.
  Rates rates_;
  Sampler sampler_{RandomId()};
  block::Unpacker unpacker_;
  condition::Subject subject_;

  metrics::Counter& read_ = metrics::GetCounter("monitor_read_events_total", "Events that the monitor has read");
  metrics::Counter& skipped_ = metrics::GetCounter("monitor_skipped_events_total", "Events that it has passed over");
  metrics::Counter& skips_ = metrics::GetCounter("monitor_skips_total", "Times that it has skipped ahead");
  metrics::Gauge& lag_seconds_ = metrics::GetGauge("monitor_lag_seconds", "How far it is behind, at most");
  metrics::Gauge& partitions_ = metrics::GetGauge("monitor_partitions", "Partitions of ingest that this copy reads");
};

}  // namespace oncelog::monitor
