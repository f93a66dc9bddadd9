#include "stage/pulse.h"

#include "support/checks.h"

namespace oncelog::stage {
namespace {

TEST_CASE("a silent thread is noticed, and a frozen process is not mistaken for one") {
  Pulse pulse;
  SteadyTime now;
  CHECK(pulse.Silence(now) == 0s);
  CHECK(pulse.Silence(now += 1h) == 1s);
  CHECK(pulse.Silence(now += 250ms) == 1250ms);
  pulse.Beat();
  CHECK(pulse.Silence(now += 250ms) == 0s);
}

}  // namespace
}  // namespace oncelog::stage
