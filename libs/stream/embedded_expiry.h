#pragma once

#include "stream/embedded_state.h"

namespace oncelog::stream::embedded {

// Deletes a partition's chunks below `number`, and frees their space.
absl::Status TrimChunks(State& state, PartitionState& partition, std::int64_t number);

// Trims what is older than the retention, except what a configured stage has yet to read, up to the cap.
absl::Status ExpireChunks(State& state);

}  // namespace oncelog::stream::embedded
