#include <sys/wait.h>
#include <unistd.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <fstream>
#include <limits>

#include "oncelog/client.h"
#include "sdk_cpp/src/policy.h"
#include "sdk_cpp/src/queue.h"
#include "sdk_cpp/src/spool.h"
#include "support/temp_folder.h"

namespace oncelog::sdk {
namespace {

constexpr std::int64_t kNoon = 1'798'804'800'000;  // 2027-01-01
constexpr std::int64_t kHour = 3'600'000;

Options OfflineOptions(const fs::path& folder) {
  return {.url = "http://127.0.0.1:0", .write_key = "key", .folder = folder, .lifecycle_events = false};
}

LockedFile SpoolOf(const fs::path& folder, const std::vector<std::string>& events) {
  Spool spool(folder);
  for (const std::string& json : events) spool.Append({Rank::kNormal, Moment::Now(), "name", json});
  return *spool.Seal();
}

TEST_CASE("values become JSON") {
  const Properties properties{{"text", "a\"\\\n\x01é"},
                              {"null", static_cast<const char*>(nullptr)},
                              {"big", std::numeric_limits<std::uint64_t>::max()},
                              {"reals", std::vector<Value>{0.1F, 0.1, std::numeric_limits<double>::quiet_NaN()}},
                              {"flags", std::vector<bool>{true, false}},
                              {"maybe", std::vector<std::optional<int>>{-1, std::nullopt}},
                              {"nested", Properties{{"twice", 1}, {"twice", 2}}}};
  const std::string expected =
      R"({"text":"a\"\\\u000a\u0001é","null":null,"big":18446744073709551615,"reals":[0.1,0.1,null],)"
      R"("flags":[true,false],"maybe":[-1,null],"nested":{"twice":2}})";
  CHECK(properties.ToJson() == expected);
}

TEST_CASE("only a JSON object is taken as properties") {
  CHECK(Properties::FromJson(R"( {"a": 1.50, "b": 1} )")->Set("b", 2).ToJson() == R"({"a":1.50,"b":2})");
  CHECK(Properties::FromJson(R"({"a":{"x":1},"b":1})")->Set("a", Properties{{"y", 2}}).Set("b", nullptr).ToJson() ==
        R"({"a":{"y":2},"b":null})");
  for (const char* text : {"", "[]", "3", "{a:1}", R"({"a":NaN})", R"({"a":1},"userId":"x")"}) {
    CHECK_FALSE(Properties::FromJson(text));
  }
  CHECK_FALSE(Properties::FromJson(std::string_view("{}\0x", 4)));
}

TEST_CASE("a torn spool file yields the events before the tear") {
  const testing::TempFolder folder;
  const std::string bytes = SpoolOf(folder.path(), {R"({"n":1})", R"({"n":2})"}).Read();
  REQUIRE(Spool::Parse(bytes).size() == 2);
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    const std::size_t whole = at < bytes.size() / 2 ? 0 : 1;
    std::string damaged = bytes;
    damaged[at] ^= 0x40;
    CHECK(Spool::Parse(damaged).size() == whole);
    CHECK(Spool::Parse(bytes.substr(0, at)).size() == whole);
  }
  CHECK(Spool::Parse(bytes + std::string(100, '\0')).size() == 2);
}

TEST_CASE("a spool file that outlives its commit is not queued again") {
  const testing::TempFolder folder;
  Queue queue(folder.path(), 1 << 20, [](std::string_view) {});
  const LockedFile file = SpoolOf(folder.path(), {"{}", "{}"});
  queue.Absorb(file);
  queue.Absorb(file);
  CHECK(queue.Size() == 2);
}

TEST_CASE("a spool file that is collected before its writer has locked it keeps its later events") {
  const testing::TempFolder folder;
  Queue queue(folder.path(), 1 << 20, [](std::string_view) {});
  const fs::path path = folder.path() / "new.spool1";
  queue.Absorb(LockedFile::Lock(path));
  fs::remove(path);
  const LockedFile remade = LockedFile::Lock(path);
  remade.Append(SpoolOf(folder.path(), {"{}"}).Read());
  queue.Absorb(remade);
  CHECK(queue.Size() == 1);
}

TEST_CASE("parameters cannot pile up until every event is too large") {
  const testing::TempFolder folder;
  const std::unique_ptr<Client> client = Client::Open(OfflineOptions(folder.path()));
  const std::string text(10'000, 'x');
  CHECK(client->PassParams({{"a", text}}) == Result::kOk);
  CHECK(client->PassParams({{"b", text}}) == Result::kInvalid);
  CHECK(client->PassParams({{"a", nullptr}, {"b", text}}) == Result::kOk);
}

TEST_CASE("times follow the server's clock") {
  ServerClock clock;
  const Moment at_boot{.wall_ms = 5'000, .uptime_ms = 5'000, .run = 1};
  SECTION("a clock that is set after the event") { CHECK(clock.TimeOf(at_boot, {kNoon, 15'000, 1}) == kNoon - 10'000); }
  SECTION("a slow clock, also in an earlier run") {
    const Moment now{.wall_ms = kNoon - kHour, .uptime_ms = 0, .run = 2};
    clock.Learn(kNoon, now);
    CHECK(clock.TimeOf(now, now) == kNoon);
    CHECK(clock.TimeOf({kNoon - 3 * kHour, 0, 1}, now) == kNoon - 2 * kHour);
  }
  SECTION("a clock that was right in an earlier run") {
    clock.Learn(kNoon, at_boot);
    CHECK(clock.TimeOf({kNoon - kHour, 0, 0}, at_boot) == kNoon - kHour);
  }
  SECTION("a right clock is left alone") {
    clock.Learn(kNoon - 900, {kNoon, 9'000, 1});
    CHECK(FormatTime(clock.TimeOf({kNoon + 7, 9'008, 1}, {kNoon + 50, 9'050, 1})) == "2027-01-01T12:00:00.007Z");
  }
}

TEST_CASE("a policy of another version or shape does no harm") {
  CHECK_FALSE(Policy::Parse(R"({"version":2,"events":{}})"));
  CHECK_FALSE(Policy::Parse("<html>"));
  CHECK(Policy::Parse(R"({"version":1,"events":"none"})")->RuleFor("a").sample_rate == 1);
  const auto policy = Policy::Parse(R"({"version":1,"events":{"a.\"b":{"sampleRate":0.25,"delayMs":1e99},"c":3}})");
  CHECK(policy->RuleFor("a.\"b").sample_rate == 0.25);
  CHECK(policy->RuleFor("a.\"b").delay == std::chrono::days(365));
}

TEST_CASE("Open names what is wrong") {
  const testing::TempFolder folder;
  Options options = OfflineOptions(folder.path());
  std::string expected;
  SECTION("no scheme") { options.url = "127.0.0.1:0", expected = "http://"; }
  SECTION("a tiny cap") { options.disk_cap_bytes = 100, expected = "disk_cap_bytes"; }
  SECTION("a file for a folder") {
    options.folder = expected = folder.path() / "file";
    std::ofstream(options.folder) << "x";
  }
  SECTION("a newer format") {
    Database(folder.path() / "queue.db").Script("PRAGMA user_version = 2");
    expected = "format 2";
  }
  std::string error;
  CHECK_FALSE(Client::Open(options, &error));
  CHECK(error.contains(expected));
}

TEST_CASE("a damaged database is set aside, and an opt-out outlives it") {
  const testing::TempFolder folder;
  Options options = OfflineOptions(folder.path());
  const bool opted_out = GENERATE(false, true);
  if (opted_out) Client::Open(options)->OptOut();
  std::ofstream(folder.path() / "queue.db") << std::string(8192, 'x');
  const std::unique_ptr<Client> client = Client::Open(options);
  REQUIRE(client);
  CHECK(client->Track("Opened") == (opted_out ? Result::kOptedOut : Result::kOk));
  CHECK(fs::exists(folder.path() / "queue.damaged") == !opted_out);
}

TEST_CASE("a forked child cannot repeat its parent's event ids") {
  const testing::TempFolder folder;
  std::unique_ptr<Client> client = Client::Open(OfflineOptions(folder.path()));
  const pid_t child = fork();
  if (child == 0) _exit(static_cast<int>(client->Track("Forked")));
  int status = 0;
  waitpid(child, &status, 0);
  CHECK(WEXITSTATUS(status) == static_cast<int>(Result::kInvalid));
  CHECK(client->Track("Parent") == Result::kOk);
  CHECK(client->GetStats().queued == 1);
}

}  // namespace
}  // namespace oncelog::sdk
