#include <catch2/catch_approx.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <fstream>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "cli/check.h"
#include "cli/config_watch.h"
#include "cli/setup.h"
#include "cli/trial.h"
#include "support/checks.h"
#include "support/temp_folder.h"

namespace oncelog::cli {
namespace {

using Catch::Approx;
using Catch::Matchers::ContainsSubstring;
using testing::Must;

config::Config Parsed(const std::string& text) { return Must(ParseConfig(text, "f.yaml", Role::kClient)).config; }

// As a queue has it: with members added.
std::string Delivered(const std::string& event) {
  return absl::StrCat(R"({"source":"_verify",)", event.substr(1), "\n");
}

TEST_CASE("a trial passes when each event arrives once, in any order, among those of other runs") {
  Trial trial(1, 100);
  const Trial other(2, 100);
  for (std::size_t number = 100; number-- > 0;) {
    trial.Observe(Delivered(trial.Event(number)) + Delivered(other.Event(number)));
  }
  CHECK(trial.arrived() == 100);
  CHECK(trial.Count().example.empty());
}

TEST_CASE("a trial sees a loss that a duplicate hides in the total") {
  Trial trial(1, 3);
  for (const std::size_t number : {0, 2, 2}) trial.Observe(Delivered(trial.Event(number)));
  const Trial::Tally tally = trial.Count();
  CHECK(tally.lost == 1);
  CHECK(tally.doubled == 1);
  CHECK(tally.changed == 0);
  CHECK(tally.example == "verify-1-1 did not arrive");
}

TEST_CASE("a trial sees an integer that went through a double, but allows another spelling of a text") {
  Trial trial(1, 8);
  trial.Observe(absl::StrReplaceAll(trial.Event(7), {{R"(\ud83d\ude00)", "😀"}}));
  CHECK(trial.arrived() == 1);
  CHECK(trial.Count().changed == 0);
  trial.Observe(absl::StrReplaceAll(trial.Event(3), {{"9007199254740993", "9007199254740992"}}));
  CHECK(trial.Count().changed == 1);
}

TEST_CASE("sizing follows the traffic, the windows and the flows") {
  const config::Config config = Parsed(
      "retention: 1000s\naccess: {disk_cap: 360MB}\n"
      "flows: [{name: a, dedup_window: 100s}, {name: b, dedup_window: 300s}]");
  const Sizing size = SizeInstall(config, {.events_per_second = 100, .event_bytes = 500});
  CHECK(size.dedup_memory_bytes == Approx(130'000));
  CHECK(size.dedup_disk_bytes == Approx(950'000));
  CHECK(size.disk_log_hours == Approx(2));
  CHECK(size.log_bytes == Approx(300e6));
}

TEST_CASE("check lists the topics and rights to ask for") {
  const std::string report = CheckReport(
      Parsed("kafka: {topic_prefix: t, create_topics: no, replicas: 1, client: {bootstrap.servers: '127.0.0.1:1'}}\n"
             "flows: [{name: a}]"),
      {});
  CHECK_THAT(report, ContainsSubstring("t.queue.a ") && ContainsSubstring("t.queue._system ") &&
                         ContainsSubstring("cleanup.policy=compact") && ContainsSubstring("flush.messages=1") &&
                         ContainsSubstring("TransactionalId  t.") && !ContainsSubstring("Create"));
}

TEST_CASE("a Kafka setting that would break the promise is refused with its line") {
  const auto loaded = ParseConfig("kafka:\n  client:\n    bootstrap.servers: a\n    acks: 1", "f.yaml", Role::kClient);
  CHECK(loaded.status().message().starts_with("f.yaml:4: kafka.client.acks"));
}

TEST_CASE("the watch reports a change once, when it has settled") {
  const testing::TempFolder folder;
  const Path file = folder.path() / "link";
  std::ofstream(folder.path() / "a") << "one";
  std::filesystem::create_symlink("a", file);
  ConfigWatch watch(file, "one");
  CHECK_FALSE(watch.Changed());

  std::ofstream(file) << "tw";
  CHECK_FALSE(watch.Changed());
  std::ofstream(file) << "two";
  CHECK_FALSE(watch.Changed());
  CHECK(Must(watch.Changed().value()) == "two");
  CHECK_FALSE(watch.Changed());

  std::filesystem::remove(file);
  CHECK_FALSE(watch.Changed());
  CHECK(absl::IsNotFound(watch.Changed().value().status()));
  CHECK_FALSE(watch.Changed());

  std::ofstream(folder.path() / "b") << "three";
  std::filesystem::create_symlink("b", file);
  CHECK_FALSE(watch.Changed());
  CHECK(Must(watch.Changed().value()) == "three");
}

}  // namespace
}  // namespace oncelog::cli
