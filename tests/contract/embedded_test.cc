#include "stream/embedded.h"

#include <sys/stat.h>

#include <fstream>

#include "stream/scan.h"
#include "support/checks.h"
#include "support/eventually.h"
#include "support/manual_clock.h"
#include "support/temp_folder.h"

namespace oncelog::stream {
namespace {

using testing::Eventually;
using testing::Must;

const Partition kTimed{.stream = "timed"};
const Partition kWitness{.stream = "witness"};

struct Fixture {
  Fixture() { Reopen(); }

  void Reopen() {
    log.reset();
    log = Must(OpenEmbedded({.folder = folder.path(),
                             .retention = 400ms,
                             .unread_cap_bytes = 10 * kMiB,
                             .is_configured = [this](std::string_view) { return configured.load(); },
                             .clock = &clock}));
    Must(log->Ensure(std::vector<Spec>{{.name = kTimed.stream}, {.name = kWitness.stream}}));
  }

  void WriteMiB(const Partition& partition, int count) const {
    const std::string value(kMiB, 'x');
    Must(Must(log->OpenWriter("writer"))
             ->Commit({.appends = {{partition, std::vector<Record>(count, {.value = value})}}}));
  }

  bool IsEmpty(const Partition& partition) const {
    const Bounds bounds = Must(log->GetBounds(partition));
    return bounds.oldest == bounds.end;
  }

  // Ages everything, and returns once expiry has looked at it: partitions are visited in order.
  void Expire() {
    WriteMiB(kWitness, 1);
    clock.Advance(1s);
    REQUIRE(Eventually([&] { return IsEmpty(kWitness); }));
  }

  int Count() const {
    int count = 0;
    Must(Scan(*log, {.partition = kTimed}, [&](const Message&) {
      ++count;
      return absl::OkStatus();
    }));
    return count;
  }

  std::uintmax_t DiskBytes() const {
    std::uintmax_t bytes = 0;
    for (const Path& file : DataFiles()) {
      if (struct stat facts{}; ::stat(file.c_str(), &facts) == 0) bytes += facts.st_blocks * 512;
    }
    for (std::error_code gone; const auto& file : std::filesystem::directory_iterator(folder.path())) {
      // RocksDB sets disk aside beyond the ends of its files.
      if (const std::uintmax_t size = file.file_size(gone); !gone && file.path().extension() != ".data") bytes += size;
    }
    return bytes;
  }

  std::vector<Path> DataFiles() const {
    std::vector<Path> files;
    for (const auto& file : std::filesystem::directory_iterator(folder.path())) {
      if (file.path().extension() == ".data") files.push_back(file.path());
    }
    return files;
  }

  testing::TempFolder folder;
  testing::ManualClock clock;
  std::atomic<bool> configured = true;
  std::unique_ptr<Log> log;
};

TEST_CASE("expired records free their disk") {
  Fixture f;
  for (int i = 0; i < 8; ++i) f.WriteMiB(kTimed, 8);
  CHECK(f.DiskBytes() > 64 * kMiB);
  f.Expire();
  CHECK(f.IsEmpty(kTimed));
  CHECK(Eventually([&] { return f.DiskBytes() < 8 * kMiB; }));
}

TEST_CASE("what is kept for a stalled stage does not hold the disk of its neighbours") {
  Fixture f;
  Must(Must(f.log->OpenWriter("stage"))->Commit({.unread = {{.partition = kTimed}}}));
  for (int i = 0; i < 4; ++i) {
    f.WriteMiB(kTimed, 1);
    f.WriteMiB(kWitness, 10);
  }
  f.Expire();
  CHECK(Eventually([&] { return f.DiskBytes() < 8 * kMiB; }));
  f.Reopen();
  CHECK(f.Count() == 4);
  f.configured = false;
  CHECK(Eventually([&] { return f.DataFiles().empty(); }));
}

TEST_CASE("a damaged chunk is reported, and holds up neither the reader nor expiry") {
  Fixture f;
  f.WriteMiB(kTimed, 2);
  f.log.reset();
  std::fstream(f.DataFiles().at(0), std::ios::in | std::ios::out).seekp(1000).put('y');
  f.Reopen();
  const auto reader = Must(f.log->OpenReader(Patience::kSome));
  Must(reader->Add({.partition = kTimed}));
  CHECK(absl::IsDataLoss(reader->Poll(0ms).status()));
  CHECK(Must(reader->Poll(0ms)).size() == 1);
  f.Expire();
  CHECK(f.IsEmpty(kTimed));
}

TEST_CASE("a data file that no commit names is removed at the next start, but not by a reader") {
  Fixture f;
  f.WriteMiB(kTimed, 1);
  std::ofstream(f.folder.path() / "00000000000000ab.data") << "written just before a crash";
  Must(OpenEmbedded({.folder = f.folder.path(), .read_only = true}));
  CHECK(f.DataFiles().size() == 2);
  f.Reopen();
  CHECK(f.DataFiles().size() == 1);
  CHECK(f.Count() == 1);
}

TEST_CASE("a removed stream frees its disk") {
  Fixture f;
  f.WriteMiB(kWitness, 1);
  f.WriteMiB(kTimed, 30);
  Must(f.log->Remove(kTimed.stream));
  CHECK(f.DiskBytes() < 4 * kMiB);
}

TEST_CASE("a jump of the wall clock expires nothing") {
  Fixture f;
  f.WriteMiB(kWitness, 1);
  f.clock.Advance(300ms);
  f.WriteMiB(kTimed, 1);
  f.clock.Jump(std::chrono::days(365));
  f.clock.Advance(300ms);
  REQUIRE(Eventually([&] { return f.IsEmpty(kWitness); }));
  CHECK(f.Count() == 1);
}

TEST_CASE("what a configured stage has not read is kept, across a restart, up to the cap") {
  Fixture f;
  Must(Must(f.log->OpenWriter("stage"))->Commit({.unread = {{.partition = kTimed}}}));
  f.WriteMiB(kTimed, 5);
  f.Reopen();
  f.Expire();
  CHECK(f.Count() == 5);
  f.WriteMiB(kTimed, 10);
  f.Expire();
  CHECK(f.Count() == 9);
  f.configured = false;
  CHECK(Eventually([&] { return f.IsEmpty(kTimed); }));
}

TEST_CASE("one process writes the embedded log, and others may read it") {
  Fixture f;
  f.WriteMiB(kTimed, 1);
  CHECK(absl::IsFailedPrecondition(OpenEmbedded({.folder = f.folder.path()}).status()));
  f.log.reset();
  f.log = Must(OpenEmbedded({.folder = f.folder.path(), .read_only = true}));
  CHECK(f.Count() == 1);
  CHECK_FALSE(AppendOne(*f.log, kTimed, {.value = "x"}).ok());
}

}  // namespace
}  // namespace oncelog::stream
