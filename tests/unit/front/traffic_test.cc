#include <list>

#include "catalog/change.h"
#include "fixture.h"
#include "front/backlog.h"
#include "front/rate_limit.h"
#include "support/eventually.h"

namespace oncelog::front {
namespace {

void SetPriorities(const Node& node, bool with_core) {
  using catalog::Priority;
  catalog::Snapshot snapshot;
  for (const auto& [name, priority] : {std::pair("Low", Priority::kLow), std::pair("Core", Priority::kCore)}) {
    if (priority == Priority::kCore && !with_core) continue;
    snapshot.events[name] =
        std::make_shared<catalog::Revision>(catalog::Definition{.name = name, .priority = priority});
  }
  node.front->SetPolicy(snapshot);
}

// "ok", or the code of the refusal.
std::string Offer(const Node& node, std::initializer_list<std::string_view> names,
                  std::string_view target = "/v1/batch?writeKey=wk_test_123") {
  std::string batch;
  for (const std::string_view name : names) {
    absl::StrAppend(&batch, batch.empty() ? "" : ",", R"({"type":"track","userId":"u","event":")", name, "\"}");
  }
  const auto answer = node.Post(target, R"({"batch":[)" + batch + "]}");
  if (answer.status == 200) return "ok";
  CHECK((answer.status == 429 && answer.head.contains("Retry-After: ")));
  return answer.body.substr(9, answer.body.find('"', 9) - 9);
}

TEST_CASE("as the disk log fills, low priority waits first, then normal, then core") {
  Node node({.disk_cap = 1'000'000});
  SetPriorities(node, true);
  node.intake.unshipped = 400'000;
  CHECK(Offer(node, {"Low"}) == "ok");
  node.intake.unshipped = 600'000;
  node.intake.TakeRecords();
  CHECK(Offer(node, {"Low", "Low"}) == "deferred");
  CHECK(node.intake.TakeRecords().empty());
  CHECK(Offer(node, {"Low", "Other"}) == "ok");
  CHECK(node.intake.TakeRecords().size() == 2);
  CHECK(Offer(node, {"Low"}, "/beacon/v1/batch?writeKey=wk_test_123") == "ok");
  node.intake.unshipped = 950'000;
  CHECK(Offer(node, {"Low", "Other"}) == "deferred");
  CHECK(Offer(node, {"Low", "Core"}) == "ok");
  SetPriorities(node, false);
  CHECK(Offer(node, {"Other"}) == "ok");
  node.intake.unshipped = 1'000'000;
  CHECK(Offer(node, {"Core"}) == "overloaded");
  CHECK(Offer(node, {}) == "ok");
}

TEST_CASE("a source that floods the disk log leaves room for another, until its backlog is shipped") {
  Node node({.disk_cap = 64 * kKiB});
  while (Offer(node, {"A", "B", "C"}) == "ok") {
  }
  CHECK(node.intake.unshipped > 50 * kKiB);
  for (int i = 0; i < 40; ++i) REQUIRE(Offer(node, {"A"}, "/v1/batch?writeKey=blog-key") == "ok");
  CHECK(Offer(node, {"A"}) == "overloaded");
  node.intake.unshipped = 40 * kKiB;
  CHECK(Offer(node, {"A"}) == "ok");

  node.config.sources.pop_back();
  node.front->Reload(node.config);
  while (Offer(node, {"A", "B", "C"}) == "ok") {
  }
  CHECK(node.intake.unshipped >= 64 * kKiB);
}

TEST_CASE("a source whose bodies fill the memory leaves room for another") {
  const Node node({.limits = {.body_bytes = 10'000, .in_flight_bytes = 10'000}});
  const std::string name(1000, 'x');
  const std::string unfinished = testing::RawClient::Post("/v1/batch", std::string(101, ' '), kBasic);
  std::list<testing::RawClient> flood;
  for (int i = 0; i < 200; ++i) {
    REQUIRE(flood.emplace_back(node.http_port).Send(unfinished.substr(0, unfinished.size() - 1)));
  }
  CHECK(testing::Eventually([&] { return Offer(node, {name}) == "overloaded"; }));
  CHECK(Offer(node, {name}, "/v1/batch?writeKey=blog-key") == "ok");
}

TEST_CASE("the backlog belongs to those who wrote last") {
  Backlog backlog(256'000);
  for (int i = 0; i < 1000; ++i) backlog.Add(i < 900 ? "early" : "late", 1000);
  CHECK(backlog.HeldBy("early", 150'000) == 50'000);
  CHECK(backlog.HeldBy("early", 100'000) == 0);
  CHECK(backlog.HeldBy("late", 0) == 0);
}

TEST_CASE("a rate limit holds on average, whatever the size of the requests") {
  RateLimit limit(10, 20);
  const SteadyTime start(1h);
  CHECK(limit.Take(10, 0.5, start) == 0s);
  CHECK(limit.Take(5, 0.5, start) == 500ms);
  CHECK(limit.Take(10, 1, start) == 0s);
  CHECK(limit.Take(100, 1, start) == 2s);
  CHECK(limit.Take(100, 1, start + 1min) == 0s);
  CHECK(limit.Take(10, 1, start + 1min) == 9s);
}

}  // namespace
}  // namespace oncelog::front
