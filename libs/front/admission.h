#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string_view>

#include "front/backlog.h"
#include "front/intake.h"
#include "front/sources.h"
#include "front/traffic_policy.h"

namespace oncelog::front {

// "Come back later." The texts are literals.
struct Refusal {
  std::string_view code;
  std::string_view message;
  Duration wait = 1s;
};

// Decides whether there is room for a request: by its source's rate limit and shares, and its priority. Thread-safe.
class Admission {
 public:
  struct Request {
    const tracking::Upload& upload;
    const Source& source;
    std::string_view route_type;
    std::uint64_t body_bytes = 0;  // What it holds of the bytes in flight.
    bool can_retry = true;         // A beacon or a pixel never sees the answer.
  };

  Admission(std::uint64_t disk_cap, const Intake& intake) : disk_cap_(disk_cap), intake_(intake), backlog_(disk_cap) {}

  // Empty if the request may be stored; it has then been counted against the rate limit.
  std::optional<Refusal> Admit(const Request& request);
  void NoteStored(const Source& source, std::uint64_t bytes);

  void SetPolicy(std::shared_ptr<const TrafficPolicy> policy) { policy_ = std::move(policy); }
  // Null until one is set.
  std::shared_ptr<const TrafficPolicy> policy() const { return policy_; }

 private:
  std::optional<Refusal> Decide(const Request& request);
  double DiskFill(const Source& source);

  const std::uint64_t disk_cap_;
  const Intake& intake_;
  Backlog backlog_;
  std::atomic<std::shared_ptr<const TrafficPolicy>> policy_;
};

}  // namespace oncelog::front
