// Rows, reading back, merging and expiry, on a real folder.
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <fstream>
#include <set>

#include "absl/strings/str_cat.h"
#include "archive/merge.h"
#include "archive/reader.h"
#include "archive/row_codec.h"
#include "fixture.h"
#include "support/temp_folder.h"

namespace oncelog::archiver {
namespace {

using Catch::Matchers::ContainsSubstring;
using testing::Must;

struct OnFolder {
  testing::TempFolder folder;
  Bench bench{FileSystem::Real(), folder.path() / "archive"};
  std::string merged = folder.path() / "merged";

  std::multiset<std::string> Read(WallTime from = WallTime::min(), WallTime to = WallTime::max()) const {
    std::multiset<std::string> records;
    Must(archive::Read(bench.settings, from, to, [&](std::string_view record) {
      records.emplace(record);
      return absl::OkStatus();
    }));
    return records;
  }
};

std::vector<Path> FilesUnder(const Path& root) {
  std::vector<Path> files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(root)) {
    if (entry.path().extension() == ".parquet") files.push_back(entry.path());
  }
  return files;
}

TEST_CASE_METHOD(OnFolder, "a record comes back with every member as it was sent") {
  const std::string members =
      GENERATE(R"("userId":"a\"b\\c\né","anonymousId":"")", R"("userId":12345678901234567890123,"anonymousId":null)",
               R"("event":{"a":[1]},"name":true)", R"("properties":{"n":18446744073709551616,"x":1.10,"y":1e400})",
               R"("properties":"text","traits":[],"context":7)", R"("properties":null,"extra":{"extra":1},"":0)",
               R"("properties":{"a":1},"properties":{"a":2},"properties":{"a":3})", R"("q\"":[{}])",
               R"("sentAt":"2027-01-01T08:00:00+08:00","originalTimestamp":"yesterday")",
               R"("sentAt":"2016-12-31T23:59:60.000Z","originalTimestamp":"2027-01-01 00:00:00.000Z")",
               R"("sentAt":"2027-1-1T00:00:00.00001Z","originalTimestamp":"2027-01-01T00:00:00,000Z")",
               R"("sentAt":1700000000,"originalTimestamp":"0000-01-01T00:00:00.000001Z")");
  const std::string record =
      absl::StrCat("{", members, R"(,"fingerprint":"00","source":"shop","receivedAt":"2027-01-01T00:00:00.000Z",)",
                   R"("timestamp":"2027-01-01T00:00:00.000123Z"})");
  bench.Append(record);
  Must(bench.Run());
  CHECK(Read() == std::multiset{record});
}

TEST_CASE_METHOD(OnFolder, "a record that is no event is kept, and harms no other") {
  for (const std::string_view junk : {"", "\xff{", "[1]", "{}", R"({"fingerprint":"00","timestamp":"soon"})"}) {
    bench.Append(junk);
  }
  bench.Send(1);
  Must(bench.Run());
  CHECK(bench.Table() == Copies{{"", 5}, {"e0", 1}});
  CHECK(Read().size() == 1);
}

TEST_CASE_METHOD(OnFolder, "a range is read exactly, also where the clocks change and at the calendar's ends") {
  bench.settings.time_zone = GENERATE("America/New_York", "Asia/Kathmandu", "Antarctica/Troll");
  std::map<WallTime, std::string> records;
  const auto add = [&](WallTime time) { bench.Append(records[time] = QueueRecord(FormatTime(time), time)); };
  for (const char* start : {"2026-11-01T04:00:00Z", "2026-10-24T22:00:00Z"}) {
    for (int step = 0; step < 8; ++step) add(*ParseRfc3339(start) + (step * 40min));
  }
  add(*ParseRfc3339("0000-01-01T00:00:00Z"));
  add(*ParseRfc3339("9999-12-31T23:59:59Z"));
  Must(bench.Run());

  for (auto from = records.begin(); from != records.end(); ++from) {
    std::multiset<std::string> expected;
    for (auto to = from; to != records.end() && expected.size() < 4; expected.insert(to++->second)) {
      CHECK(Read(from->first, to->first) == expected);
    }
    CHECK(Read(from->first, from->first + 1us) == std::multiset{from->second});
  }
}

TEST_CASE_METHOD(OnFolder, "reading stops at a visitor's error, a damaged file or a missing archive") {
  const auto read = [this](absl::Status answer) {
    return archive::Read(bench.settings, WallTime::min(), WallTime::max(), [&](std::string_view) { return answer; });
  };
  CHECK(absl::IsNotFound(read({})));
  bench.Send(1);
  Must(bench.Run());
  CHECK(read(absl::AbortedError("enough")) == absl::AbortedError("enough"));

  const Path file = FilesUnder(bench.settings.uri).at(0);
  const auto place = static_cast<std::streamoff>(Must(FileSystem::Real().ReadWhole(file)).find("Clicked"));
  std::fstream(file, std::ios::in | std::ios::out).seekp(place).put('c');
  CHECK(absl::IsDataLoss(read({})));
  CHECK_THAT(std::string(read({}).message()), ContainsSubstring(file.filename()));
}

TEST_CASE_METHOD(OnFolder, "a full buffer is flushed without waiting") {
  bench.settings.buffer = 10 * kKiB;
  for (int i = 0; i < 300; ++i) bench.Send(1);
  const auto life = bench.NewLife(FileSystem::Real());
  Must(life->Start());
  while (Must(life->Turn(0s))) {
  }
  CHECK(FilesUnder(bench.settings.uri).size() >= 3);
  Must(life->Finish(true));
  CHECK(bench.Table() == bench.sent);
}

TEST_CASE_METHOD(OnFolder, "a file of many pages and several row groups comes back whole") {
  const auto record_of = [now = bench.clock.Now()](int number) {
    const std::size_t padding = number % 100 == 0 ? kMiB : number % 7;
    return QueueRecord(absl::StrCat(number, std::string(padding, 'x')), now);
  };
  constexpr int kEvents = 4'000;
  for (int number = 0; number < kEvents; ++number) bench.Append(record_of(number));
  Must(bench.Run());
  CHECK(FilesUnder(bench.settings.uri).size() == 1);

  int same = 0;
  Must(archive::Read(bench.settings, WallTime::min(), WallTime::max(), [&](std::string_view record) {
    if (record != record_of(same++)) return absl::DataLossError(absl::StrCat("record ", same, " differs"));
    return absl::OkStatus();
  }));
  CHECK(same == kEvents);
}

TEST_CASE_METHOD(OnFolder, "merging adds only what is new, and ends a file at the given size") {
  const WallTime now = bench.clock.Now();
  const auto flush = [&](int times) {
    for (int i = 0; i < times; ++i) {
      bench.Send(2, now);
      Must(bench.Run());
    }
  };
  flush(3);
  CHECK(Must(archive::Merge(bench.settings, {.into = merged, .from = now})).events == 3);
  CHECK(Must(archive::Merge(bench.settings, {.into = merged})).files_read == 3);
  CHECK(Must(archive::Merge(bench.settings, {.into = merged})).files_written == 0);
  CHECK(FilesUnder(merged).size() == 2);

  flush(2);
  CHECK(Must(archive::Merge(bench.settings, {.into = merged, .file_bytes = 1})).files_written == 4);
  CHECK(CopiesIn(merged) == bench.sent);

  const auto raw = Read();
  bench.settings.uri = merged;
  CHECK(Read() == raw);
}

TEST_CASE_METHOD(OnFolder, "merging refuses a place where events could show twice") {
  bench.Send(1);
  Must(bench.Run());
  const auto merge = [this](const Path& into) { return archive::Merge(bench.settings, {.into = into}).status(); };
  std::filesystem::create_directory_symlink(bench.settings.uri, folder.path() / "link");
  for (const char* into : {"archive", "archive/merged", "link/merged", "merged/../archive/", "."}) {
    CHECK_THAT(std::string(merge(folder.path() / into).message()), ContainsSubstring("overlaps"));
  }

  Bench live(FileSystem::Real(), folder.path() / "live");
  Must(live.Run());
  CHECK_THAT(std::string(merge(live.settings.uri).message()), ContainsSubstring("another table"));

  const auto rival = Must(archive::OpenStore(merged, {}));
  Must(rival->Lock());
  CHECK_THAT(std::string(merge(merged).message()), ContainsSubstring("another process"));
}

TEST_CASE_METHOD(OnFolder, "a day expires once all of it is old enough, and not because the clock jumps") {
  const WallTime midnight = bench.clock.Now();
  for (const int days : {0, 2, 3}) bench.Send(1, midnight - std::chrono::days(days));
  Must(bench.Run());
  bench.settings.expire_after = std::chrono::days(2);
  bench.Send(1, midnight - std::chrono::days(2) - 1us);
  const auto life = bench.NewLife(FileSystem::Real());
  Must(life->Start());
  Must(bench.Work(*life));
  const Copies kept = {{"e0", 1}, {"e1", 1}};
  CHECK(bench.Table() == kept);

  bench.clock.Jump(std::chrono::years(10));
  for (int hour = 0; hour < 3; ++hour) {
    bench.clock.Advance(1h);
    Must(bench.Work(*life));
  }
  Must(bench.Run());
  CHECK(bench.Table() == kept);

  bench.clock.Jump(-std::chrono::years(10));
  const auto later = bench.NewLife(FileSystem::Real());
  Must(later->Start());
  for (const Duration time : {24h, 1h}) {
    bench.clock.Advance(time);
    Must(bench.Work(*later));
  }
  CHECK(bench.Table() == Copies{{"e0", 1}});
}

}  // namespace
}  // namespace oncelog::archiver
