#include "wal/disk_log.h"

#include <algorithm>
#include <future>

#include "absl/strings/str_cat.h"
#include "support/checks.h"
#include "support/faulty_file_system.h"
#include "support/temp_folder.h"

namespace oncelog::wal {
namespace {

using testing::Must;
using Payloads = std::vector<std::string>;

absl::Status AppendTo(DiskLog& log, std::string payload) {
  std::promise<absl::Status> answer;
  auto future = answer.get_future();
  log.Append(std::move(payload),
             [answer = std::move(answer)](const absl::Status& status) mutable { answer.set_value(status); });
  return future.get();
}

Payloads ReadOn(Cursor& cursor) {
  Payloads payloads;
  while (!cursor.AtEnd()) {
    const auto next = Must(cursor.Next(0us));
    payloads.insert(payloads.end(), next.begin(), next.end());
  }
  return payloads;
}

struct Fixture {
  explicit Fixture(std::uint64_t seed = 1) : disk(seed) { Open(); }

  void Open() {
    log.reset();
    log = Must(DiskLog::Open(disk, options));
  }
  void Crash() {
    disk.HaltAfter(0);
    log.reset();
    disk.PowerCut();
  }
  absl::Status Append(std::string payload) const { return AppendTo(*log, std::move(payload)); }
  Payloads ReadAll(Position from = {}) {
    Cursor cursor = log->Read(from);
    Payloads payloads = ReadOn(cursor);
    end = cursor.position();
    damaged_bytes = cursor.damaged_bytes();
    return payloads;
  }
  std::vector<Path> Segments() {
    std::vector<Path> paths;
    for (const std::string& name : Must(disk.List("/log"))) {
      if (name.ends_with(".wal1")) paths.push_back(Path("/log") / name);
    }
    std::ranges::sort(paths);
    return paths;
  }

  testing::FaultyFileSystem disk;
  Options options{.folder = "/log", .unshipped_bytes_max = 4 * kMiB, .segment_bytes = 2 * kKiB};
  std::unique_ptr<DiskLog> log;
  Position end;
  std::uint64_t damaged_bytes = 0;
};

TEST_CASE("acknowledged records survive a power cut at any step") {
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    Fixture f(seed);
    f.disk.HaltAfter(seed % 20);
    Payloads acknowledged;
    for (std::string next; f.Append(next = absl::StrCat(acknowledged.size(), std::string(900, 'x'))).ok();)
      acknowledged.push_back(next);
    f.Crash();
    f.Open();
    Payloads found = f.ReadAll();
    REQUIRE(found.size() <= acknowledged.size() + 1);
    found.resize(acknowledged.size());
    REQUIRE(found == acknowledged);
    REQUIRE(f.damaged_bytes == 0);
  }
}

TEST_CASE("a tail cut at any byte is passed over in silence") {
  const std::uint64_t first = sizeof(RecordHeader) + 5;
  for (std::uint64_t size = first; size < 2 * first; ++size) {
    Fixture f;
    Must(f.Append("first"));
    Must(f.Append("torn!"));
    f.Crash();
    f.disk.Truncate(f.Segments().at(0), size);
    f.Open();
    Must(f.Append("later"));
    REQUIRE(f.ReadAll() == Payloads{"first", "later"});
    REQUIRE(f.damaged_bytes == 0);
  }
}

TEST_CASE("a flipped bit anywhere in a synced record is reported and kept aside") {
  const std::uint64_t record = sizeof(RecordHeader) + 3;
  for (std::uint64_t offset = record; offset < 3 * record; ++offset) {
    Fixture f;
    for (const char* payload : {"one", "two", "end"}) Must(f.Append(payload));
    f.Open();
    f.disk.FlipBit(f.Segments().at(0), offset);
    REQUIRE(f.ReadAll() == Payloads{"one", offset < 2 * record ? "end" : "two"});
    REQUIRE(f.damaged_bytes == record);
    REQUIRE(Must(f.disk.List("/log/damaged")).size() == 1);
  }
}

TEST_CASE("after a failed sync nothing more goes into that segment") {
  Fixture f;
  Must(f.Append("before"));
  f.disk.FailNextSync();
  CHECK(absl::IsUnavailable(f.Append("doubtful")));
  Must(f.Append("after"));
  CHECK(f.Segments().size() == 2);
  CHECK(f.ReadAll() == Payloads{"before", "after"});
  f.Crash();
  f.Open();
  CHECK(f.ReadAll().back() == "after");
}

TEST_CASE("a full disk refuses, survives a restart, and recovers once shipped records are freed") {
  Fixture f;
  Must(f.Append(std::string(1000, 'a')));
  f.disk.SetCapacity(f.disk.used_bytes() + 100);
  for (int i = 0; i < 5; ++i) CHECK(absl::IsUnavailable(f.Append(std::string(500, 'b'))));
  CHECK(f.Segments().size() == 1);
  f.Open();
  CHECK(f.ReadAll().size() == 1);
  Must(f.log->Release(f.end));
  Must(f.Append("room again"));
  CHECK(f.ReadAll(f.end) == Payloads{"room again"});
}

TEST_CASE("the cap counts only what is not shipped") {
  Fixture f;
  while (f.Append(std::string(kMiB, 'x')).ok()) {
  }
  CHECK(absl::IsResourceExhausted(f.Append("refused")));
  CHECK(f.ReadAll().size() == 4);
  Must(f.log->Release(f.end));
  Must(f.Append("taken"));
  CHECK(f.ReadAll(f.end) == Payloads{"taken"});
}

TEST_CASE("a position past the end of a restored segment leads on to the next") {
  Fixture f;
  Must(f.Append("in the backup"));
  const std::uint64_t backed_up = f.log->unshipped_bytes();
  Must(f.Append("shipped, then lost with the disk"));
  f.ReadAll();
  f.Crash();
  f.disk.Truncate(f.Segments().at(0), backed_up);
  f.Open();
  Must(f.Append("new"));
  CHECK(f.ReadAll(f.end) == Payloads{"new"});
}

TEST_CASE("a segment from a newer release is refused, not passed over") {
  Fixture f;
  f.log.reset();
  Must(f.disk.ReplaceDurably("/log/0000000001.00000000000000aa.wal2", "?"));
  CHECK(absl::IsUnimplemented(DiskLog::Open(f.disk, f.options).status()));
}

// Each of `count` records fills a segment, and is shipped.
Payloads AppendAndShip(Fixture& f, int count) {
  Payloads payloads;
  for (int i = 0; i < count; ++i) Must(f.Append(payloads.emplace_back(absl::StrCat(i, std::string(3000, 'x')))));
  f.Open();
  f.ReadAll(f.end);
  Must(f.log->Release(f.end));
  return payloads;
}

TEST_CASE("shipped segments are kept for followers alone, up to a bound and across a crash") {
  Fixture f;
  f.options.kept_bytes_max = 7000;
  const Payloads shipped = AppendAndShip(f, 3);
  f.Crash();
  f.Open();
  CHECK(f.log->unshipped_bytes() == 0);
  CHECK(f.ReadAll().empty());
  Cursor follower = f.log->Follow({});
  CHECK(ReadOn(follower) == Payloads{shipped[1], shipped[2]});
  CHECK(follower.TakeSkipped());
  Must(f.Append("new"));
  CHECK(ReadOn(follower) == Payloads{"new"});
  CHECK_FALSE(follower.TakeSkipped());
}

TEST_CASE("a follower is told if it was overtaken, and only then") {
  Fixture f;
  Must(f.Append("first"));
  const Position early = f.log->segments().End();
  Cursor quick = f.log->Follow(early);
  Cursor slow = f.log->Follow(early);
  Must(f.Append(std::string(3000, 'x')));
  CHECK(ReadOn(quick).size() == 1);
  Must(f.Append("next segment"));
  f.ReadAll();
  Must(f.log->Release(f.end));
  Cursor quick_again = f.log->Follow(quick.position());
  Cursor slow_again = f.log->Follow(early);
  for (Cursor* follower : {&quick, &quick_again, &slow, &slow_again}) {
    CHECK(ReadOn(*follower) == Payloads{"next segment"});
    CHECK(follower->TakeSkipped() == (follower == &slow || follower == &slow_again));
  }
}

TEST_CASE("a full disk costs the kept segments, and no request") {
  Fixture f;
  f.options.kept_bytes_max = kMiB;
  AppendAndShip(f, 3);
  REQUIRE(f.log->segments().kept_bytes() > 9000);
  f.disk.SetCapacity(f.disk.used_bytes() + 100);
  Must(f.Append(std::string(500, 'b')));
  CHECK(f.log->segments().kept_bytes() == 0);
  f.Crash();
  f.Open();
  CHECK(f.ReadAll(f.end) == Payloads{std::string(500, 'b')});
}

TEST_CASE("a power cut while segments are being kept ships nothing again and loses nothing") {
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    Fixture f(seed);
    f.options.kept_bytes_max = 7000;
    f.Open();
    for (int i = 0; i < 4; ++i) Must(f.Append(std::string(3000, 'x')));
    f.ReadAll();
    const Position shipped = f.end;
    Must(f.Append("unshipped"));
    f.disk.HaltAfter(seed % 15);
    f.log->Release(shipped).IgnoreError();
    f.Crash();
    f.Open();
    REQUIRE(f.ReadAll(shipped) == Payloads{"unshipped"});
  }
}

TEST_CASE("on a real disk: one process at a time, one name, and concurrent appends") {
  const testing::TempFolder folder;
  const Options options{.folder = folder.path() / "a" / "b"};
  auto log = Must(DiskLog::Open(FileSystem::Real(), options));
  CHECK(absl::IsFailedPrecondition(DiskLog::Open(FileSystem::Real(), options).status()));
  std::atomic<int> acknowledged = 0;
  for (int i = 0; i < 3000; ++i)
    log->Append(absl::StrCat(i), [&](const absl::Status& status) { acknowledged += status.ok() ? 1 : 0; });
  const std::string node = log->node();
  log.reset();
  CHECK(acknowledged == 3000);

  log = Must(DiskLog::Open(FileSystem::Real(), options));
  CHECK(log->node() == node);
  Cursor cursor = log->Read({});
  CHECK(ReadOn(cursor).size() == 3000);
  CHECK(Must(DiskLog::Open(FileSystem::Real(), {.folder = folder.path() / "wiped"}))->node() != node);
}

}  // namespace
}  // namespace oncelog::wal
