// Private to this library.
#pragma once

#include <algorithm>
#include <atomic>
#include <thread>

#include "base/clock.h"

namespace oncelog::stream::kafka {

// Until the broker has finished a transaction it refuses the next, and the client asks again every 20 ms. Hundreds of
// writers that do so keep a busy broker busy, so each learns how long to wait instead.
class Breather {
 public:
  void BeforeTransaction() {
    std::this_thread::sleep_until(ended_at_ + pause_);
    began_at_ = Clock::System().Steady();
    asks_ = 0;
  }

  // On the client's thread.
  void NoteAsk() {
    asked_at_ = Clock::System().Steady();
    ++asks_;
  }

  void AfterTransaction() {
    const SteadyTime asked_at = asked_at_;
    const bool was_refused = asks_ > 2 && asked_at - began_at_ > kTwoRetries && began_at_ - ended_at_ < kPauseMax;
    pause_ = was_refused ? std::min(asked_at - ended_at_, kPauseMax) : pause_ * 3 / 4;
    ended_at_ = Clock::System().Steady();
  }

 private:
  static constexpr Duration kTwoRetries = 40ms;
  static constexpr Duration kPauseMax = 2s;

  Duration pause_{};
  SteadyTime began_at_;
  SteadyTime ended_at_;
  std::atomic<SteadyTime> asked_at_;
  std::atomic<int> asks_ = 0;
};

}  // namespace oncelog::stream::kafka
