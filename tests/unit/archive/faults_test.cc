// Crashes, power cuts, zombies and full disks, at every step of a flush.
#include <algorithm>
#include <catch2/generators/catch_generators.hpp>
#include <ranges>

#include "fixture.h"
#include "support/faulty_file_system.h"

namespace oncelog::archiver {
namespace {

using testing::FaultyFileSystem;
using testing::MemoryLog;
using testing::Must;

const std::string kUri = "/oncelog-test-in-memory/archive";

bool NoneTwice(const Copies& copies) {
  return std::ranges::all_of(copies | std::views::values, [](int count) { return count == 1; });
}

void CheckWhole(Bench& bench) {
  CHECK(bench.Table() == bench.sent);
  CHECK(Must(bench.store()->List("_oncelog/staged-0")).empty());
}

// Calls `pause` before each use of a name.
class PausingDisk final : public FileSystem {
 public:
  PausingDisk(FileSystem& disk, std::function<void()> pause) : disk_(disk), pause_(std::move(pause)) {}

  absl::Status MakeFolder(const Path& folder) override { return Later().MakeFolder(folder); }
  absl::StatusOr<std::unique_ptr<File>> LockFolder(const Path& folder) override { return Later().LockFolder(folder); }
  absl::Status SyncFolder(const Path& folder) override { return Later().SyncFolder(folder); }
  absl::StatusOr<std::vector<std::string>> List(const Path& folder) override { return Later().List(folder); }
  absl::StatusOr<std::unique_ptr<File>> Create(const Path& path) override { return Later().Create(path); }
  absl::StatusOr<std::unique_ptr<File>> Open(const Path& path) override { return Later().Open(path); }
  absl::Status Rename(const Path& from, const Path& to) override { return Later().Rename(from, to); }
  absl::Status Remove(const Path& path) override { return Later().Remove(path); }

 private:
  FileSystem& Later() {
    pause_();
    return disk_;
  }

  FileSystem& disk_;
  std::function<void()> pause_;
};

TEST_CASE("a power cut after any change to the disk loses and doubles nothing, and shows no part of a file") {
  const int seed = GENERATE(1, 2, 3);
  int changes = 0;
  for (bool cut_short = true; cut_short; ++changes) {
    CAPTURE(seed, changes);
    FaultyFileSystem disk(seed);
    Bench bench(disk, kUri);
    bench.Send(3);
    disk.HaltAfter(changes);
    cut_short = !bench.Run().ok();
    disk.PowerCut();
    CHECK(NoneTwice(bench.Table()));

    bench.Send(2);  // So that the next life cuts its files elsewhere.
    Must(bench.Run());
    disk.PowerCut();
    CHECK(bench.Table() == bench.sent);
    Must(bench.Run());
    CheckWhole(bench);
  }
  CHECK(changes > 20);
}

TEST_CASE("a commit that fails, or only seems to, loses and doubles nothing") {
  const MemoryLog::Fault fault = GENERATE(MemoryLog::Fault::kFails, MemoryLog::Fault::kWorksButReportsFailure);
  int step = 0;
  for (bool failed = true; failed; ++step) {
    CAPTURE(step);
    FaultyFileSystem disk;
    Bench bench(disk, kUri);
    bench.Send(3);
    bench.log.next_fault = [&, left = step]() mutable { return left-- == 0 ? fault : MemoryLog::Fault::kNone; };
    failed = !bench.Run().ok();
    bench.log.next_fault = [] { return MemoryLog::Fault::kNone; };
    bench.Send(2);
    Must(bench.Run());
    CheckWhole(bench);
  }
  CHECK(step > 5);
}

TEST_CASE("an owner that wakes at any step, while its heir is at any step, does no harm") {
  bool zombie_paused = true;
  int cases = 0;
  for (int zombie_step = 0; zombie_paused; ++zombie_step) {
    // The heir is killed there, so that the zombie meets its files in every state.
    bool heir_killed = true;
    for (int heir_step = 0; heir_killed; heir_step += 3, ++cases) {
      CAPTURE(zombie_step, heir_step);
      FaultyFileSystem disk;
      Bench bench(disk, kUri);
      bench.Send(2);
      zombie_paused = heir_killed = false;
      PausingDisk slow(disk, [&, left = zombie_step]() mutable {
        if (left-- != 0) return;
        zombie_paused = true;
        bench.Send(2);
        disk.HaltAfter(heir_step);
        heir_killed = !bench.Run().ok();
        disk.HaltAfter(UINT64_MAX);
      });
      bench.Run(slow).IgnoreError();
      REQUIRE(NoneTwice(bench.Table()));
      Must(bench.Run());
      CheckWhole(bench);
    }
  }
  CHECK(cases > 200);
}

TEST_CASE("on a full disk the position stays, and the task goes on once there is room") {
  FaultyFileSystem disk;
  Bench bench(disk, kUri);
  Must(bench.Run());
  bench.Send(3);
  SECTION("no room") { disk.SetCapacity(disk.used_bytes() + 3'000); }
  SECTION("a short write") { disk.FailNextWrite(); }
  SECTION("a failed sync") { disk.FailNextSync(); }
  CHECK(!bench.Run().ok());
  CHECK(bench.Table().empty());

  disk.SetCapacity(UINT64_MAX);
  Must(bench.Run());
  disk.PowerCut();
  CHECK(bench.Table() == bench.sent);
}

TEST_CASE("a committed file that has vanished halts the task until the gap is accepted") {
  FaultyFileSystem disk;
  Bench bench(disk, kUri);
  const auto life = bench.NewLife(disk);
  Must(life->Start());
  bench.Send(2);
  const auto staged = [&] { return Must(bench.store()->List("_oncelog/staged-0")); };
  bench.log.next_fault = [&] {
    return staged().empty() ? MemoryLog::Fault::kNone : MemoryLog::Fault::kWorksButReportsFailure;
  };
  CHECK(!bench.Work(*life).ok());
  Must(bench.store()->Remove("_oncelog/staged-0/" + staged().at(0)));
  bench.log.next_fault = [] { return MemoryLog::Fault::kNone; };

  CHECK(absl::IsDataLoss(bench.Run()));
  bench.SkipGap();
  Must(bench.Run());
  CHECK(bench.Table().size() == 1);
}

TEST_CASE("a place that holds another table, or lacks this one, is refused") {
  FaultyFileSystem disk;
  Bench bench(disk, kUri);
  bench.Send(2);
  Must(bench.Run());

  SECTION("another install's, until its claim is deleted") {
    Bench other(disk, kUri);
    other.Send(1);
    CHECK(absl::IsFailedPrecondition(other.Run()));
    CHECK(bench.Table() == bench.sent);
    Must(bench.store()->Remove("_oncelog/task-0.json"));
    Must(other.Run());
    CHECK(absl::IsFailedPrecondition(bench.Run()));
  }
  SECTION("in another zone") {
    bench.settings.time_zone = "Asia/Shanghai";
    CHECK(absl::IsFailedPrecondition(bench.Run()));
  }
  SECTION("an empty one, until the gap is accepted") {
    bench.settings.uri += "-new";
    bench.Send(1);
    CHECK(absl::IsDataLoss(bench.Run()));
    bench.SkipGap();
    Must(bench.Run());
    CHECK(bench.Table() == Copies{{"e2", 1}});
  }
  SECTION("one that is ahead of the log") {
    v1::ArchiveMarker claim = *Must(archive::ReadMarker(*bench.store(), "_oncelog/task-0.json"));
    claim.set_batches(claim.batches() + 1);
    Must(archive::WriteMarker(*bench.store(), "_oncelog/task-0.json", claim, "_oncelog"));
    CHECK(absl::IsDataLoss(bench.Run()));
  }
}

TEST_CASE("the marker waits for every task's files, and goes back with the watermark") {
  FaultyFileSystem disk;
  Bench bench(disk, kUri);
  const auto first = bench.NewLife(disk, 0, 2);
  const auto second = bench.NewLife(disk, 1, 2);
  const auto watermark = [&] { return ParseRfc3339(Must(archive::ReadTableMarker(*bench.store())).watermark()); };
  Must(first->Start());
  Must(second->Start());
  const WallTime now = bench.clock.Now();
  bench.Send(2);
  bench.Mark(now);

  Must(bench.Work(*first));
  for (int turn = 0; turn < 3; ++turn) Must(second->Turn(0s));
  Must(bench.Work(*first));
  CHECK(bench.Table().size() == 1);
  CHECK(watermark() == std::nullopt);

  Must(bench.Work(*second));
  Must(bench.Work(*first));
  CHECK(bench.Table() == bench.sent);
  CHECK(watermark() == now);

  bench.Mark(now - 24h);
  Must(bench.Work(*first));
  CHECK(watermark() == now - 24h);
}

}  // namespace
}  // namespace oncelog::archiver
