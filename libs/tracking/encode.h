// The tracking API's rules: a parsed request in, entries out. docs/api.md states them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "config/config.h"
#include "event/fingerprint.h"
#include "tracking/upload.h"

namespace oncelog::tracking {

// What is known of a request besides its body.
struct Arrival {
  std::string_view source;
  std::string_view route_type;  // The type of an event that names none. Empty for a batch.
  std::string_view client_ip;
  bool from_device = false;  // The client is the user's own browser or phone.
  WallTime received_at;
};

struct Outcome {
  event::Fingerprint fingerprint;
  std::string_view reason;  // Why it is a dead letter, a literal; empty if it is none.
};

// Returns one entry (event/entry.h) for each event, in order, and appends their outcomes. A bad event becomes a dead
// letter.
//   OutOfRange: the entries would be more than four times `limits.body_bytes`, and over a mebibyte.
absl::StatusOr<std::string> Encode(const Upload& upload, const Arrival& arrival, const config::Limits& limits,
                                   std::vector<Outcome>& outcomes);

}  // namespace oncelog::tracking
