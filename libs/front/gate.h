#pragma once

#include <functional>
#include <memory>
#include <span>

#include "front/admission.h"
#include "front/intake.h"
#include "front/proxies.h"
#include "front/sources.h"
#include "http/budget.h"
#include "tracking/encode.h"

namespace oncelog::front {

// What every protocol shares: who may send, how much, and the way from a parsed request to the disk. Thread-safe.
class Gate {
 public:
  // Called once, on any thread, perhaps after the gate is gone. The outcomes count only if the status is OK.
  //   OutOfRange: the request is too large, and always will be.
  //   ResourceExhausted: the node is full for now.
  //   Anything else: a failure that is worth a retry.
  using Done = std::move_only_function<void(const absl::Status&, std::span<const tracking::Outcome>)>;

  Gate(const config::Config& config, Proxies proxies, Intake& intake);

  Sources& sources() { return sources_; }
  Admission& admission() { return admission_; }
  const Proxies& proxies() const { return proxies_; }
  const config::Limits& limits() const { return limits_; }
  const std::shared_ptr<http::Budget>& budget() const { return budget_; }

  // For a request that has been admitted. Is done with `upload` and `arrival` when it returns. It fills in the
  // arrival's source and time.
  void Store(const tracking::Upload& upload, std::shared_ptr<const Source> source, tracking::Arrival arrival,
             Done done);

 private:
  Proxies proxies_;
  config::Limits limits_;
  std::shared_ptr<http::Budget> budget_;
  Sources sources_;
  Intake& intake_;
  Admission admission_;
};

// The answer to a request whose write key no source has.
absl::Status UnknownWriteKey();

}  // namespace oncelog::front
