#pragma once

#include <atomic>
#include <shared_mutex>

#include "aggregate/per_aggregate.h"
#include "rollup/query.h"
#include "stage/worker.h"
#include "state/local_copy.h"

namespace oncelog::aggregate {

// All rows of one aggregate on the local disk, kept up to date from the changelogs of its second phase. Those hold
// every row for as long as it lives, which the results stream does not. Thread-safe.
class Replica {
 public:
  struct Snapshot {
    rollup::Answer answer;
    std::optional<WallTime> watermark;  // The answer has every event that was received before it.
  };

  Replica(const runtime::Context& context, const config::Config& config, const config::Aggregate& aggregate,
          Path folder);

  const rollup::Plan& plan() const { return plan_; }
  void Stop(SteadyTime deadline) { worker_.Stop(deadline); }
  bool stopped() const { return worker_.stop_token().stop_requested(); }
  absl::Status CheckPulse() { return worker_.CheckPulse(); }

  // Differs once an answer may: rows have changed, or another minute has begun.
  std::uint64_t epoch() const;
  // Unavailable until the copy has caught up.
  absl::StatusOr<Snapshot> Ask(const rollup::Parameters& parameters, std::size_t bytes_max);

 private:
  // Stored with the cells, for each partition.
  struct Place {
    stream::Offset offset = stream::Offset::kOldest;
    std::uint64_t life = 0;
    std::int64_t watermark = 0;  // 0: none yet.
  };

  absl::Status Run(stage::Worker& worker);
  absl::Status Open();
  absl::Status Follow(stage::Worker& worker);
  absl::Status Apply(const stream::Message& message);

  const runtime::Context& context_;
  const rollup::Plan plan_;
  const Path folder_;
  const std::vector<stream::Spec> streams_;
  std::vector<Place> places_;

  std::shared_mutex mutex_;  // Held alone only to open or close the copy.
  std::optional<state::LocalCopy> copy_;
  std::atomic<bool> caught_up_ = false;
  std::atomic<std::int64_t> watermark_ = 0;
  std::atomic<std::uint64_t> changes_ = 0;
  stage::Worker worker_;
};

class Replicas final : public PerAggregate<Replica> {
 public:
  explicit Replicas(const runtime::Context& context) : PerAggregate(context, "results") {}

  // NotFound lists the names that there are.
  absl::StatusOr<std::shared_ptr<Replica>> Find(std::string_view name) const;
};

// How long a query waits for a copy that is catching up, and how often a waiting query or a watch looks again.
constexpr Duration kCatchUpWait = 10s;
constexpr Duration kLookEvery = 100ms;

// A watch that is costly to answer rests longer, so that it takes a fifth of a core at most.
inline Duration RestAfter(Duration work) { return std::max(kLookEvery, 4 * work); }

}  // namespace oncelog::aggregate
