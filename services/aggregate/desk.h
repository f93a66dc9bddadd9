#pragma once

#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "base/clock.h"

namespace oncelog::aggregate {

// A few threads for the HTTP requests that read the disk or wait. They start with the first. Thread-safe.
class Desk {
 public:
  // Returns after how long it wants another turn, if it does.
  using Job = std::move_only_function<std::optional<Duration>()>;

  bool full() const;
  void Add(Job job);

 private:
  void Work(const std::stop_token& stop);

  mutable std::mutex mutex_;
  std::condition_variable_any added_;
  std::multimap<SteadyTime, Job> jobs_;  // By when they are due.
  std::vector<std::jthread> threads_;
};

}  // namespace oncelog::aggregate
