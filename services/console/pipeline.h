// The pipeline's counts and its audit, from the ledger. Each class is for one thread, and useless after an error.
#pragma once

#include "audit/audit.h"
#include "audit/books.h"
#include "console/lane.h"

namespace oncelog::console {

// Running totals and watermarks of every task. Two answers with the same `since` give rates.
class Pipeline {
 public:
  explicit Pipeline(stream::Log& log) : books_(log), checkpoints_(log) {}

  Answer Describe(const config::Config& config);

 private:
  Answer Read(const config::Config& config);

  audit::Books books_;
  stage::CheckpointReader checkpoints_;  // The books leave out the tasks that read queues.
  Pacer pacer_;
};

// The audit of the last hour.
class Balance {
 public:
  explicit Balance(stream::Log& log) : auditor_(log, 1h) {}

  Answer Describe(const config::Config& config);

 private:
  Answer Read(const config::Config& config);

  audit::Auditor auditor_;
  Pacer pacer_;
};

}  // namespace oncelog::console
