// The durability tests mean something only if the simulated disk really loses what a real one may.
#include "support/faulty_file_system.h"

#include <set>

#include "support/checks.h"

namespace oncelog::testing {
namespace {

std::unique_ptr<File> CreateWith(FileSystem& disk, std::string_view content) {
  Must(disk.MakeFolder("/d"));
  auto file = Must(disk.Create("/d/file"));
  Must(file->Append({&content, 1}));
  return file;
}

TEST_CASE("a power cut keeps synced bytes and may lose or keep the rest") {
  const std::string tail(2000, 'u');
  std::set<std::string> outcomes;
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    FaultyFileSystem disk(seed);
    const auto file = CreateWith(disk, "synced");
    Must(file->Sync());
    Must(file->Append({{tail}}));
    disk.PowerCut();
    CHECK_FALSE(file->Sync().ok());
    const auto content = disk.ReadWhole("/d/file");
    if (!content.ok()) {
      outcomes.insert("no name");
    } else if (content->contains('\0')) {
      outcomes.insert("holes");
    } else {
      outcomes.insert(content->ends_with(tail) ? "whole" : "short");
    }
    CHECK(content.value_or("synced").starts_with("synced"));
  }
  CHECK(outcomes.size() == 4);
}

TEST_CASE("bytes of a failed sync stay readable but never become durable") {
  FaultyFileSystem disk;
  const auto file = CreateWith(disk, "abc");
  Must(disk.SyncFolder("/d"));
  disk.FailNextSync();
  CHECK_FALSE(file->Sync().ok());
  Must(file->Sync());
  CHECK(Must(disk.ReadWhole("/d/file")) == "abc");
  disk.PowerCut();
  CHECK(Must(disk.ReadWhole("/d/file")) == std::string(3, '\0'));
}

}  // namespace
}  // namespace oncelog::testing
