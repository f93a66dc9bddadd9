#include <array>
#include <atomic>
#include <random>
#include <thread>

#include "base/bytes.h"
#include "base/file_system.h"
#include "support/checks.h"
#include "support/temp_folder.h"

namespace oncelog {
namespace {

using testing::Must;

constexpr std::size_t kRingBytes = 16 * kKiB;

std::string RandomBytes(std::mt19937_64& random, std::size_t count) {
  std::string bytes(count, '\0');
  for (char& byte : bytes) byte = static_cast<char>(1 + (random() % 255));
  return bytes;
}

bool HoldsAt(const File& file, std::string_view content, std::size_t offset, std::size_t count) {
  const std::string_view expected = content.substr(offset, count);
  std::string found(expected.size(), '\0');
  return file.ReadAt(offset, found).value_or(0) == found.size() && found == expected;
}

TEST_CASE("a direct file holds what was appended, in pieces of any size, and ends there once it is closed") {
  const testing::TempFolder folder;
  const Path path = folder.path() / "log";
  FileSystem& files = FileSystem::Real();
  std::mt19937_64 random(1);
  std::string content;
  auto file = Must(files.CreateDirect(path, kRingBytes));
  for (int round = 0; round < 150; ++round) {
    const std::array<std::size_t, 5> sizes = {0, random() % 100, 4096 - (content.size() % 4096), kRingBytes,
                                              random() % (3 * kRingBytes)};
    const std::string first = RandomBytes(random, sizes.at(random() % sizes.size()));
    const std::string second = RandomBytes(random, sizes.at(random() % sizes.size()));
    Must(file->Append(std::array<std::string_view, 2>{first, second}));
    content.append(first).append(second);
    REQUIRE(HoldsAt(*file, content, content.size() - std::min(content.size(), random() % (2 * kRingBytes)), kMiB));
    REQUIRE(HoldsAt(*file, content, random() % (content.size() + 1), random() % (2 * kRingBytes)));
  }

  const std::string as_after_crash = Must(files.ReadWhole(path));
  CHECK(as_after_crash.starts_with(content));
  CHECK(as_after_crash.size() < content.size() + 4096);
  CHECK(as_after_crash.find_first_not_of('\0', content.size()) == std::string::npos);

  file.reset();
  CHECK((Must(files.ReadWhole(path)) == content));
  const auto reopened = Must(files.OpenDirect(path));
  CHECK(HoldsAt(*reopened, content, 1, content.size()));
  std::string past_the_end(100, '\0');
  CHECK(Must(reopened->ReadAt(content.size() - 10, past_the_end)) == 10);
}

TEST_CASE("a direct file can be read while it grows") {
  const testing::TempFolder folder;
  std::mt19937_64 random(1);
  const std::string content = RandomBytes(random, 2 * kMiB);
  const auto file = Must(FileSystem::Real().CreateDirect(folder.path() / "log", kRingBytes));
  std::atomic<std::size_t> written = 0;
  const std::jthread writer([&] {
    while (written < content.size()) {
      const std::string_view piece = std::string_view(content).substr(written, 3001);
      if (!file->Append({&piece, 1}).ok()) Die("cannot write");
      written += piece.size();
    }
  });
  bool all_right = true;
  for (std::size_t end = 0; end < content.size(); end = written) {
    const std::size_t count = std::min(end, random() % (2 * kRingBytes));
    all_right = all_right && HoldsAt(*file, content, end - count, count);
  }
  CHECK(all_right);
}

TEST_CASE("removing a file in steps leaves another link to it whole") {
  const testing::TempFolder folder;
  FileSystem& files = FileSystem::Real();
  Must(files.ReplaceDurably(folder.path() / "log", std::string(5 * kMiB, 'x')));
  std::filesystem::create_hard_link(folder.path() / "log", folder.path() / "backup");
  Must(files.RemoveInSteps(folder.path() / "log"));
  CHECK(std::filesystem::file_size(folder.path() / "backup") == 5 * kMiB);
  Must(files.RemoveInSteps(folder.path() / "backup"));
  CHECK(std::filesystem::is_empty(folder.path()));
  CHECK(absl::IsNotFound(files.RemoveInSteps(folder.path() / "backup")));
}

}  // namespace
}  // namespace oncelog
