#pragma once

#include <array>
#include <atomic>
#include <string>

#include "base/clock.h"
#include "metrics/metrics.h"

namespace oncelog::front {

// Counts and times the requests of one protocol. Thread-safe.
class RequestMetrics {
 public:
  // `status_name` gives the label of a status, which is an HTTP status or a gRPC code.
  RequestMetrics(std::string protocol, std::string (*status_name)(int));

  void Observe(int status, SteadyTime started);

 private:
  std::string protocol_;
  std::string (*status_name_)(int);
  metrics::Histogram& seconds_;
  std::array<std::atomic<metrics::Counter*>, 600> by_status_{};
};

}  // namespace oncelog::front
