#include <catch2/generators/catch_generators.hpp>

#include "fixture.h"

namespace oncelog::dedup {
namespace {

// Reopens the store and reads every page.
absl::Status ReadAll(Fixture& fixture, const Keys& keys) {
  RETURN_IF_ERROR(fixture.Reopen());
  std::vector<bool> fresh;
  return fixture.store->Admit(keys, fresh);
}

TEST_CASE_METHOD(OpenFixture, "a flipped bit anywhere in any file is DataLoss") {
  const Keys keys = AddRun(300);
  const Path path = FilesEndingIn(GENERATE("manifest", ".keys", ".bloom")).at(0);
  const std::string intact = Must(disk.ReadWhole(path));
  for (std::size_t offset = 0; offset < intact.size(); offset += 1 + intact.size() / 1500) {
    CAPTURE(path, offset);
    disk.FlipBit(path, offset);
    REQUIRE(absl::IsDataLoss(ReadAll(*this, keys)));
    Must(disk.ReplaceDurably(path, intact));
  }
  Must(ReadAll(*this, keys));
}

TEST_CASE_METHOD(OpenFixture, "a file cut short is DataLoss, and Wipe gives a new store") {
  AddRun(300);
  const Path path = FilesEndingIn(GENERATE("manifest", ".keys", ".bloom")).at(0);
  disk.Truncate(path, GENERATE(0, 20, 40, 95));
  const absl::Status status = Reopen();
  CHECK(absl::IsDataLoss(status));
  CHECK(status.message().contains(path.native()));
  Must(Store::Wipe(disk, options.folder));
  CHECK(disk.used_bytes() == 0);
  Must(Reopen());
  CHECK_FALSE(store->flushed_through());
}

TEST_CASE_METHOD(OpenFixture, "a missing or swapped run file is DataLoss") {
  AddRuns(2, 300);
  const auto paths = FilesEndingIn(GENERATE(".keys", ".bloom"));
  SECTION("missing") { Must(disk.Remove(paths[0])); }
  SECTION("swapped") { Must(disk.ReplaceDurably(paths[0], Must(disk.ReadWhole(paths[1])))); }
  CHECK(absl::IsDataLoss(Reopen()));
}

TEST_CASE_METHOD(OpenFixture, "a merge does not copy a damaged page") {
  AddRuns(7, 100);
  disk.FlipBit(FilesEndingIn(".keys").front(), 5000);
  store->Remember(NewKeys(100));
  store->Date({});
  CHECK(absl::IsDataLoss(store->Flush(800)));
}

TEST_CASE_METHOD(OpenFixture, "a failed flush leaves the store as it was") {
  const Keys keys = AddRun(300);
  store->Remember(NewKeys(300));
  store->Date({});
  SECTION("full disk") { disk.SetCapacity(disk.used_bytes() + 5000); }
  SECTION("failed write") { disk.FailNextWrite(); }
  SECTION("failed sync") { disk.FailNextSync(); }
  CHECK_FALSE(store->Flush(600).ok());
  Must(Reopen());
  CHECK(store->flushed_through() == 300);
  CHECK(RunCount() == 1);
  CHECK(CountFresh(keys) == 0);
}

}  // namespace
}  // namespace oncelog::dedup
