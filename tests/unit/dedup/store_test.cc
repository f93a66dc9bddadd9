#include <thread>

#include "base/bytes.h"
#include "fixture.h"
#include "support/temp_folder.h"

namespace oncelog::dedup {
namespace {

TEST_CASE_METHOD(OpenFixture, "of equal fingerprints only the first is fresh") {
  const auto a = AddRun(1).front();
  const Keys more = NewKeys(2);
  CHECK_FALSE(Must(store->Contains(more[0])));
  std::vector<bool> fresh;
  Must(store->Admit(Keys{a, more[0], more[1], more[1], a}, fresh));
  CHECK(fresh == std::vector{false, true, true, false, false});
  CHECK(Must(store->Contains(a)));
  CHECK(Must(store->Contains(more[0])));
  CHECK(store->usage().fingerprints == 3);
}

TEST_CASE_METHOD(OpenFixture, "a reopened store has what was flushed and no more") {
  CHECK_FALSE(store->flushed_through());
  const Keys flushed = AddRun(1000);
  const Keys recent = NewKeys(10);
  CHECK(CountFresh(recent) == 10);
  disk.PowerCut();
  Must(Reopen());
  CHECK(store->flushed_through() == 1000);
  CHECK(CountFresh(flushed) == 0);
  CHECK(CountFresh(recent) == 10);
}

TEST_CASE_METHOD(OpenFixture, "a flush is due with many fingerprints or a new generation") {
  store->Date({.uptime = 1min});
  CHECK_FALSE(store->WantsFlush(5h));
  store->Remember(NewKeys(99));
  store->Date({.uptime = 10min});
  CHECK_FALSE(store->WantsFlush(59min));
  CHECK(store->WantsFlush(60min));
  store->Remember(NewKeys(1));
  CHECK(store->WantsFlush(10min));
  CHECK(absl::IsFailedPrecondition(store->Flush(1)));
}

TEST_CASE_METHOD(OpenFixture, "an empty flush moves the offset and writes no run") {
  Must(store->Flush(42));
  Must(Reopen());
  CHECK(store->flushed_through() == 42);
  CHECK(RunCount() == 0);
}

TEST_CASE_METHOD(OpenFixture, "runs merge in tiers and keep the latest of each clock") {
  AddRun(100, {.newest_received = FromMicros(900), .uptime = 1min});
  const Keys keys = AddRuns(62, 100, {.newest_received = FromMicros(5), .uptime = 2min});
  CHECK(RunCount() == 14);
  AddRun(100, {.uptime = 3min});
  CHECK(RunCount() == 1);
  CHECK(store->oldest()->changelog_end == 6400);
  CHECK(store->oldest()->stamp.newest_received == FromMicros(900));
  CHECK(store->oldest()->stamp.uptime == 3min);
  CHECK(CountFresh(keys) == 0);
}

TEST_CASE_METHOD(OpenFixture, "a closed generation merges into one run of its own") {
  AddRuns(20, 100);
  AddRuns(3, 100, {.uptime = 1h});
  CHECK(RunCount() == 4);
  CHECK(store->oldest()->changelog_end == 2000);
  Must(store->Maintain(9h));
  CHECK(RunCount() == 4);  // It may be a rebuild, with more to come.
  Must(store->Maintain(10h));
  CHECK(RunCount() == 2);
}

TEST_CASE_METHOD(OpenFixture, "expiry frees whole runs and keeps the offset") {
  const Keys first = AddRun(1000);
  const Keys second = AddRun(1000, {.uptime = 1h});
  Must(store->Expire(1999));
  CHECK_FALSE(Must(store->Contains(first.front())));
  CHECK(CountFresh(second) == 0);
  Must(store->Expire(2000));
  CHECK_FALSE(store->oldest());
  CHECK(store->usage().memory_bytes < 100);
  CHECK(disk.used_bytes() < 100);
  Must(Reopen());
  CHECK(store->flushed_through() == 2000);
  CHECK(CountFresh(second) == 1000);
}

TEST_CASE_METHOD(OpenFixture, "stamps from a clock that jumped ahead are lowered for good") {
  AddRun(10, {.newest_received = FromMicros(9000)});
  store->Remember(NewKeys(1));
  store->Date({.newest_received = FromMicros(9000)});
  store->ClampStamps(FromMicros(50));
  store->ClampStamps(FromMicros(70));
  SECTION("on disk") {
    Must(store->Maintain(0s));
    Must(Reopen());
  }
  SECTION("in memory") {
    Must(store->Flush(11));
    Must(store->Expire(10));
  }
  CHECK(store->oldest()->stamp.newest_received == FromMicros(50));
}

TEST_CASE_METHOD(OpenFixture, "files of another identity are discarded") {
  const Keys keys = AddRun(10);
  ++options.identity;
  Must(Reopen());
  CHECK_FALSE(store->flushed_through());
  CHECK(disk.used_bytes() == 0);
  CHECK(CountFresh(keys) == 10);
}

TEST_CASE_METHOD(OpenFixture, "a folder has one owner") {
  CHECK(absl::IsFailedPrecondition(Store::Open(disk, options).status()));
  CHECK(absl::IsFailedPrecondition(Store::Wipe(disk, options.folder)));
}

TEST_CASE_METHOD(OpenFixture, "stray runs are removed and other files left alone") {
  AddRun(10);
  Must(disk.ReplaceDurably(options.folder / "0000000009.keys", "half a run"));
  Must(disk.ReplaceDurably(options.folder / "notes.txt", "not ours"));
  Must(Reopen());
  CHECK(RunCount() == 1);
  CHECK(FilesEndingIn(".txt").size() == 1);
}

TEST_CASE_METHOD(OpenFixture, "new fingerprints are answered from memory") {
  AddRuns(5, 10'000);
  CHECK(store->usage().memory_bytes < 3UL * 50'000);
  CHECK(store->usage().disk_bytes < 20UL * 50'000);
  CHECK(disk.used_bytes() - store->usage().disk_bytes < 500);  // The manifest.
  CHECK(CountFresh(NewKeys(20'000)) == 20'000);
  CHECK(store->usage().disk_lookups < 100);
}

TEST_CASE_METHOD(OpenFixture, "filters shrink to the budget and grow back after expiry") {
  AddRun(300'000);
  const Keys keys = AddRun(30'000, {.uptime = 1h});
  const std::uint64_t full_bytes = store->usage().memory_bytes;
  // The first 4 MiB are set aside for merges.
  const std::uint64_t room = full_bytes / 3;
  options.memory_budget_bytes = 4 * kMiB + room;
  Must(Reopen());
  CHECK(store->usage().memory_bytes <= room);
  CHECK(CountFresh(NewKeys(2000)) == 2000);
  CHECK(store->usage().disk_lookups > 100);
  CHECK(CountFresh(keys) == 0);

  Must(store->Expire(300'000));
  const std::uint64_t lookups = store->usage().disk_lookups;
  CHECK(CountFresh(NewKeys(2000)) == 2000);
  CHECK(store->usage().disk_lookups - lookups < 10);
}

TEST_CASE_METHOD(OpenFixture, "fingerprints that are far from uniform stay exact") {
  Keys all;
  Keys others;
  for (std::uint64_t run = 0; run < 8; ++run) {
    Keys keys;
    for (std::uint64_t n = 4000 + run; n < 20'000; n += 8) {
      keys.insert(keys.end(), {{.high = 2 * n, .low = 0}, {.high = 0, .low = n}, {.high = n, .low = UINT64_MAX}});
      others.push_back({.high = 2 * n + 1, .low = 0});
    }
    REQUIRE(CountFresh(keys) == keys.size());
    store->Date({});
    Must(store->Flush(++changelog_end));
    all.insert(all.end(), keys.begin(), keys.end());
  }
  CHECK(RunCount() == 1);
  CHECK(CountFresh(all) == 0);
  CHECK(CountFresh(others) == others.size());
}

TEST_CASE_METHOD(Fixture, "background merges finish on the real disk") {
  const testing::TempFolder folder;
  options.folder = folder.path() / "store";
  options.merge_in_background = true;
  store = Must(Store::Open(FileSystem::Real(), options));
  const Keys keys = AddRuns(8, 5000);
  for (int tries = 0; tries < 60'000 && store->oldest()->changelog_end < changelog_end; ++tries) {
    std::this_thread::sleep_for(1ms);
    Must(store->Maintain(0s));
  }
  store.reset();
  store = Must(Store::Open(FileSystem::Real(), options));
  CHECK(store->oldest()->changelog_end == changelog_end);
  CHECK(CountFresh(keys) == 0);
}

TEST_CASE_METHOD(Fixture, "a merge that is called off leaves nothing behind") {
  options.merge_in_background = true;
  Must(Reopen());
  AddRuns(8, 5000);
  SECTION("by expiry") {
    Must(store->Expire(5000));
    CHECK(RunCount() == 7);
  }
  SECTION("by destruction") {
    store.reset();
    CHECK(RunCount() == 8);
  }
}

}  // namespace
}  // namespace oncelog::dedup
