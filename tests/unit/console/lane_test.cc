#include "console/lane.h"

#include <atomic>
#include <latch>

#include "support/checks.h"
#include "support/eventually.h"

namespace oncelog::console {
namespace {

TEST_CASE("a lane forgets when requests stop, and answers again afterwards") {
  std::atomic<int> forgotten = 0;
  std::atomic<int> answered = 0;
  Lane lane(1ms, [&forgotten] { ++forgotten; });
  for (int round = 1; round <= 20; ++round) {
    lane.Submit([] { return Json(true); },
                [&answered](const http::Response& reply) { answered += reply.status == 200; });
    REQUIRE(testing::Eventually([&] { return answered == round && forgotten == round; }));
  }
}

TEST_CASE("a lane that is held up refuses the surplus at once, and answers every request") {
  std::atomic<int> refused = 0;
  std::atomic<int> answered = 0;
  std::latch log_is_back(1);
  Lane lane(1h, [] {});
  const auto work = [&log_is_back] {
    log_is_back.wait();
    return Json(true);
  };
  for (int request = 0; request < 100; ++request) {
    lane.Submit(work, [&](const http::Response& reply) { ++(reply.status == 429 ? refused : answered); });
  }
  CHECK(refused > 50);
  log_is_back.count_down();
  CHECK(testing::Eventually([&] { return refused + answered == 100; }));
}

}  // namespace
}  // namespace oncelog::console
