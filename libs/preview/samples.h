// Sample events, taken in as access would take them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "config/config.h"

namespace oncelog::preview {

struct Sample {
  std::string json;   // A tracking call, a batch body or a queue record.
  std::string place;  // For messages, such as "line 3".
};

// Reads JSON Lines, indented JSON values one after another, or a JSON array.
absl::StatusOr<std::vector<Sample>> SplitSamples(std::string_view file_bytes);

// Returns their entries (event/entry.h). They arrive a millisecond apart; a queue record keeps its stamps.
absl::StatusOr<std::string> Receive(const std::vector<Sample>& samples, std::string_view source,
                                    const config::Limits& limits);

}  // namespace oncelog::preview
