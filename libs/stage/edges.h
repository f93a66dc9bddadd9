// The reading end of an edge: checks each block against what its writer sent before, and tracks watermarks.
#pragma once

#include <optional>

#include "block/frame.h"

namespace oncelog::stage {

// Counts `block` as read. Returns how many events were missing before it in a gap that an operator has accepted.
//   DataLoss: events are missing or doubled, and no operator has accepted that. `input` is then of no more use.
absl::StatusOr<std::uint64_t> CountBlock(v1::Input& input, const v1::Block& block);

// The next block of each writer will be taken as it comes.
void AcceptGap(v1::Input& input);

// The least watermark among the writers of all inputs. Empty until each has sent one.
std::optional<WallTime> WatermarkOf(const google::protobuf::RepeatedPtrField<v1::Input>& inputs);
// `watermark`, or that of a replay which is still filling the flow.
WallTime HeldByReplays(WallTime watermark, const google::protobuf::RepeatedPtrField<v1::Input>& inputs);

}  // namespace oncelog::stage
