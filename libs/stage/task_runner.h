#pragma once

#include <functional>
#include <memory>

#include "stage/loop.h"
#include "stage/stage.h"
#include "stage/worker.h"
#include "stream/shared_tail.h"

namespace oncelog::stage {

struct TaskSpec {
  std::string name;
  MakeStage make_stage;
  Place place = Place::kBetween;
  Duration linger{};                   // See LoopOptions.
  stream::SharedTail* tail = nullptr;  // Through which it reads, if others here read the same.
  // Streams to create and check before the first start.
  std::vector<stream::Spec> streams;
};

// Runs a task on a thread of its own: one Loop after another, each from the last checkpoint.
std::unique_ptr<Worker> RunTask(const runtime::Context& context, TaskSpec spec);

}  // namespace oncelog::stage
