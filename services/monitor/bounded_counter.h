#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "grey/busiest.h"
#include "metrics/metrics.h"

namespace oncelog::monitor {

// Counts events under a label whose values clients choose. Half of the budget of values goes to whichever come
// first. The other half has to be earned, a few at a time, by being among the busiest for several windows on end,
// which a flood of invented values does not do. All else counts as `other`.
class BoundedCounter {
 public:
  using MakeSeries = std::function<metrics::Counter&(const std::string& value)>;

  explicit BoundedCounter(MakeSeries make_series) : make_series_(std::move(make_series)) {}

  // A `known` value gets a series whatever the budget.
  void Add(std::string_view value, double events, int budget, bool known = false);
  // Returns the events that each value with a series has had since the last call.
  std::vector<std::pair<std::string, double>> CloseWindow(int budget);

 private:
  struct Series {
    metrics::Counter* total = nullptr;
    double in_window = 0;
  };

  Series& Open(std::string_view value);
  void Promote(int budget);

  static constexpr std::size_t kCandidates = 1'000;

  MakeSeries make_series_;
  absl::flat_hash_map<std::string, Series> series_;
  int spent_ = 0;
  metrics::Counter* other_ = nullptr;
  grey::Busiest<double> candidates_{kCandidates};
  absl::flat_hash_map<std::string, int> streaks_;
};

}  // namespace oncelog::monitor
