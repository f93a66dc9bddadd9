#pragma once

#include <map>
#include <string>
#include <string_view>

#include "monitor/bounded_counter.h"
#include "monitor/rules.h"
#include "monitor/trend.h"

namespace oncelog::monitor {

// The metrics by source, name and version, and the alerts on names. Its time is that up to which the monitor has
// read, so falling behind or standing still changes no rate. For one thread.
class Rates {
 public:
  void AddName(std::string_view source, std::string_view name, double events, const Rules& rules);
  void AddVersion(std::string_view source, std::string_view version, double events, const Rules& rules);

  // All events up to `time` have been added, and perhaps some of the `lag` after it.
  void Advance(SteadyTime time, Duration lag, const Rules& rules);
  // Events before `time` were skipped: the open window proves nothing.
  void Interrupt(SteadyTime time, const Rules& rules);
  // The monitor now sees another share of the events.
  void ForgetTrends();

 private:
  struct Watch {
    Trend trend;
    Anomaly anomaly = Anomaly::kNone;
  };
  struct Source {
    explicit Source(const std::string& name);

    BoundedCounter names;
    BoundedCounter versions;
    absl::flat_hash_map<std::string, Watch> watches;
  };

  Source& SourceOf(std::string_view name);
  void Judge(Duration length, const Rules& rules);

  std::map<std::string, Source, std::less<>> sources_;
  SteadyTime window_start_;
  Duration lag_at_start_{};
};

}  // namespace oncelog::monitor
