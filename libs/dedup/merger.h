#pragma once

#include <future>
#include <optional>
#include <thread>

#include "dedup/run_set.h"

namespace oncelog::dedup {

// Carries out the merges that are due, one at a time on a thread of its own. Destroying it calls off a running merge.
class Merger {
 public:
  // `runs` must outlive it. A flush has about `flush_keys`.
  Merger(RunSet& runs, const StoreOptions& options, std::uint64_t flush_keys);
  Merger(const Merger&) = delete;
  Merger& operator=(const Merger&) = delete;
  ~Merger();

  // Takes in a finished merge and starts the next. Generations before `open_generation` get no more runs.
  absl::Status Advance(std::int64_t open_generation);
  // Call it before the oldest `count` runs are dropped.
  absl::Status Release(std::size_t count);

 private:
  struct Running {
    RunRange range;
    std::uint64_t id;
    std::future<absl::StatusOr<RunFiles>> result;
    std::jthread thread;
  };

  std::optional<RunRange> ChooseFrom(std::size_t first, std::int64_t open_generation) const;
  std::vector<std::shared_ptr<const KeyFile>> InputsOf(RunRange range) const;
  std::uint64_t KeysIn(RunRange range) const;
  void Start(RunRange range);
  absl::Status TakeInFinished();
  absl::Status MergeNow(RunRange range);
  absl::Status Cancel();

  RunSet& runs_;
  Duration generation_;
  std::uint64_t flush_keys_;
  bool in_background_;
  std::optional<Running> running_;
};

}  // namespace oncelog::dedup
