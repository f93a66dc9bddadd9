// When an event happened, from what its client says. The rule: docs/api.md.
#pragma once

#include <optional>
#include <string_view>

#include "base/clock.h"

namespace oncelog::tracking {

struct ClientTime {
  WallTime time;
  bool has_fraction = false;  // It was written with digits after the second.
};

// Reads RFC 3339 and the looser spellings that clients send, in years 0 to 9999. No zone means UTC.
std::optional<ClientTime> ParseTime(std::string_view text);

// `time`, moved by the error of the client's clock where `sent_at` proves one.
WallTime CorrectTime(WallTime time, WallTime sent_at, WallTime received_at);

}  // namespace oncelog::tracking
