#include "front/request_metrics.h"

#include <utility>

namespace oncelog::front {

RequestMetrics::RequestMetrics(std::string protocol, std::string (*status_name)(int))
    : protocol_(std::move(protocol)),
      status_name_(status_name),
      seconds_(metrics::GetSeconds("access_request_seconds", "From a request's arrival to its answer.",
                                   {{"protocol", protocol_}})) {}

void RequestMetrics::Observe(int status, SteadyTime started) {
  std::atomic<metrics::Counter*>& counter = by_status_.at(status);
  if (counter == nullptr) {
    counter = &metrics::GetCounter("access_requests_total", "Requests that access answered.",
                                   {{"protocol", protocol_}, {"status", status_name_(status)}});
  }
  counter.load()->Increment();
  seconds_.Observe(ToSeconds(Clock::System().Steady() - started));
}

}  // namespace oncelog::front
