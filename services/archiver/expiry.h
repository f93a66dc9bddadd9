#pragma once

#include "archive/layout.h"

namespace oncelog::archiver {

// Says which days have expired. A clock that jumps ahead must not delete the table, so the time that counts here
// gains on the clock only at a bounded rate.
class Expiry {
 public:
  // `trusted` is what Advance last returned for this task; zero if never. `after` is zero if nothing expires.
  Expiry(const Clock& clock, absl::TimeZone zone, Duration after, WallTime trusted);

  WallTime Advance();
  bool HasExpired(absl::CivilDay day) const;
  // Whether another task, whose clock may differ, could think so.
  bool MayHaveExpired(absl::CivilDay day) const;

 private:
  bool ExpiredAt(absl::CivilDay day, WallTime time) const;

  const Clock& clock_;
  const absl::TimeZone zone_;
  const Duration after_;
  WallTime trusted_;
  SteadyTime advanced_at_;
};

}  // namespace oncelog::archiver
