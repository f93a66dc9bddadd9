#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <string>
#include <thread>

#include "runtime/service.h"
#include "stage/pulse.h"

namespace oncelog::stage {

// A thread that keeps trying one job, and reports on it to the health endpoints and the log.
class Worker {
 public:
  // Returns OK once it has been asked to stop, and has stopped; on an error it is called again after a pause.
  using Job = std::function<absl::Status(Worker&)>;

  Worker(metrics::Health& health, std::string name, metrics::Health::Probe::Options options, Job job);

  // Asks the job to stop, finishing its work until `deadline` if it can. Destroying the worker waits for that.
  void Stop(SteadyTime deadline);
  // The last error, if it is of a kind that no retry mends.
  absl::Status fault() const;
  // Call it a few times a second. Not OK once the job has given no sign of life for minutes: a call into a client
  // library hangs, which only a new process mends.
  absl::Status CheckPulse();

  // For the job.
  std::stop_token stop_token() const { return stop_.get_token(); }
  SteadyTime deadline() const { return deadline_; }
  void Working();
  // The error that the job is about to return needs an operator.
  void NeedsOperator() { needs_operator_ = true; }

  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker() { stop_.request_stop(); }

 private:
  void Run(const Job& job);
  void Report(const absl::Status& status);

  const std::string name_;
  metrics::Health::Probe probe_;
  std::stop_source stop_;
  std::atomic<SteadyTime> deadline_{SteadyTime()};
  bool needs_operator_ = false;
  int failures_ = 0;
  mutable std::mutex mutex_;
  absl::Status last_error_;
  Pulse pulse_;
  std::jthread thread_;
};

}  // namespace oncelog::stage
