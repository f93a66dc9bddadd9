// Drives the store as the filter does, under random faults, and compares every answer with a std::set.
#include <catch2/generators/catch_generators_range.hpp>
#include <set>

#include "fixture.h"

namespace oncelog::dedup {
namespace {

class Simulation : Fixture {
 public:
  explicit Simulation(std::uint64_t seed) : Fixture(seed) {
    options.recent_max = 20 + Below(100);
    options.merge_in_background = seed % 4 == 0;
    if (seed % 3 == 0) options.memory_budget_bytes = 1;
    Must(Reopen());
  }

  void Step() {
    if (Below(25) == 0) InjectFault();
    if (Below(30) == 0) uptime_ += 1h;
    absl::Status status = Below(20) == 0 ? ExpireOldest() : AdmitBatch();
    if (status.ok() && Below(60) != 0) return;
    // No fault here damages synced bytes, so the files must always open again.
    do {
      INFO(status.ToString());
      REQUIRE_FALSE(absl::IsDataLoss(status));
      if (!status.ok() && Below(2) == 0) disk.PowerCut();
      status = Recover();
    } while (!status.ok());
  }

  void CheckEverything() {
    disk.PowerCut();
    Must(Recover());
    CHECK(store->usage().fingerprints == model_.size());
    CHECK(CountFresh(Keys(model_.begin(), model_.end())) == 0);
  }

 private:
  struct Record {
    Keys keys;
    Stamp stamp;
  };

  std::uint64_t Below(std::uint64_t limit) { return random() % limit; }

  void InjectFault() {
    const std::uint64_t kind = Below(4);
    if (kind == 0) disk.FailNextSync();
    if (kind == 1) disk.FailNextWrite();
    if (kind > 1) disk.HaltAfter(Below(40));
  }

  // Any earlier key, also an expired one, may come again; so may one of this batch.
  Keys NextBatch() {
    Keys batch = NewKeys(1 + Below(60));
    for (auto& key : batch) {
      if (!offered_.empty() && Below(4) == 0) key = offered_[Below(offered_.size())];
      offered_.push_back(key);
    }
    return batch;
  }

  absl::Status AdmitBatch() {
    RETURN_IF_ERROR(FlushIfDue(uptime_, std::ssize(changelog_)));
    const Keys batch = NextBatch();
    std::vector<bool> fresh;
    RETURN_IF_ERROR(store->Admit(batch, fresh));
    Record& record = changelog_.emplace_back(Keys(), Stamp{.uptime = uptime_});
    std::vector<bool> expected;
    for (const auto key : batch) {
      expected.push_back(model_.insert(key).second);
      if (expected.back()) record.keys.push_back(key);
    }
    REQUIRE(fresh == expected);
    store->Date(record.stamp);
    return store->Maintain(uptime_);
  }

  absl::Status FlushIfDue(Duration uptime, std::int64_t end) {
    if (!store->WantsFlush(uptime)) return absl::OkStatus();
    RETURN_IF_ERROR(store->Flush(end));
    flushed_through_ = end;
    return absl::OkStatus();
  }

  absl::Status ExpireOldest() {
    const auto oldest = store->oldest();
    if (!oldest || oldest->stamp.uptime + 2h > uptime_) return absl::OkStatus();
    for (; expired_through_ < oldest->changelog_end; ++expired_through_) {
      const Record& record = changelog_[expired_through_];
      if (!record.keys.empty()) REQUIRE(record.stamp.uptime == oldest->stamp.uptime);
      for (const auto key : record.keys) model_.erase(key);
    }
    return store->Expire(expired_through_);
  }

  absl::Status Recover() {
    RETURN_IF_ERROR(Reopen());
    REQUIRE(store->flushed_through().value_or(0) >= flushed_through_);
    RETURN_IF_ERROR(store->Expire(expired_through_));
    for (std::int64_t offset = store->flushed_through().value_or(0); offset < std::ssize(changelog_); ++offset) {
      const Record& record = changelog_[offset];
      RETURN_IF_ERROR(FlushIfDue(record.stamp.uptime, offset));
      store->Remember(record.keys);
      store->Date(record.stamp);
    }
    return absl::OkStatus();
  }

  std::set<event::Fingerprint> model_;
  std::vector<Record> changelog_;
  Keys offered_;
  std::int64_t flushed_through_ = 0;
  std::int64_t expired_through_ = 0;
  Duration uptime_{};
};

TEST_CASE("the store equals a set through faults, restarts, merges and expiry") {
  const int seed = GENERATE(range(1, 49));
  CAPTURE(seed);
  Simulation simulation(seed);
  for (int step = 0; step < 400; ++step) simulation.Step();
  simulation.CheckEverything();
}

}  // namespace
}  // namespace oncelog::dedup
