#pragma once

#include <thread>

#include "base/clock.h"

namespace oncelog::testing {

// Whether `holds` comes true before a deadline so far off that only a hang misses it.
bool Eventually(const auto& holds) {
  for (const SteadyTime deadline = Clock::System().Steady() + 60s; !holds(); std::this_thread::sleep_for(10ms)) {
    if (Clock::System().Steady() > deadline) return false;
  }
  return true;
}

}  // namespace oncelog::testing
