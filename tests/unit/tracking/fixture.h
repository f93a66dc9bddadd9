#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"  // IWYU pragma: export
#include "support/checks.h"        // IWYU pragma: export
#include "tracking/encode.h"

namespace oncelog::tracking {

constexpr WallTime kNow = std::chrono::sys_days(std::chrono::year(2027) / 1 / 1) + 12h;

// An entry as its readers will see it.
struct Stored {
  std::string record;  // The queue record or the dead letter.
  std::string fingerprint;
  std::string reason;
  std::string name;
  std::string user;

  // The JSON at a pointer into the record, or "absent".
  std::string operator[](std::string_view pointer) const;
};

// Runs bodies through the parser and the encoder.
struct Access {
  Arrival arrival{.source = "shop", .client_ip = "203.0.113.7", .received_at = kNow};
  config::Limits limits;

  absl::StatusOr<std::vector<Stored>> Store(const absl::StatusOr<const Upload*>& upload) const;
  absl::StatusOr<std::vector<Stored>> TryBody(std::string_view batch_body) const;
  // `beside` is more members of the envelope, each after a comma.
  std::vector<Stored> Batch(std::string_view events, std::string_view beside = "") const;
  Stored One(std::string_view event, std::string_view beside = "") const;
};

// A valid track call with more members, each after a comma.
std::string Track(std::string_view more = "");

}  // namespace oncelog::tracking
