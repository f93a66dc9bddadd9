#pragma once

#include "stream/embedded_state.h"

namespace oncelog::stream::embedded {

struct Cut {
  std::shared_ptr<PartitionState> partition;
  std::int64_t first_to_keep = 0;
};

// Deletes the chunks before each cut, and frees their space.
absl::Status TrimChunks(State& state, const std::vector<Cut>& cuts);

// Trims what is older than the retention, except what a configured stage has yet to read, up to the cap.
absl::Status ExpireChunks(State& state);

}  // namespace oncelog::stream::embedded
