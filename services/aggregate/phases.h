// The two stages of an aggregate. Each has one task for each of its partitions.
#pragma once

#include <memory>

#include "base/file_system.h"
#include "rollup/plan.h"
#include "stage/stage.h"

namespace oncelog::aggregate {

// Reads a share of the queue, and sends what it has added up to the task that owns each group.
std::unique_ptr<stage::Stage> MakePartialPhase(std::shared_ptr<const rollup::Plan> plan, int partition);

struct TotalOptions {
  int partition = 0;
  stream::Partition results;
  Path folder;
  std::size_t step_bytes = 2 * kMiB;  // Of upkeep in one transaction.
};

// Keeps the rows of its groups, and writes each change to the results stream.
std::unique_ptr<stage::Stage> MakeTotalPhase(std::shared_ptr<const rollup::Plan> plan, TotalOptions options);

}  // namespace oncelog::aggregate
