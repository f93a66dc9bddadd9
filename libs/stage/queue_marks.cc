#include "stage/queue_marks.h"

#include "block/stored.h"
#include "topology/topology.h"

namespace oncelog::stage {

absl::Status QueueMarks::Note(stream::Record mark) {
  if (topology::FlowOfTask(mark.key) != flow_) return absl::OkStatus();
  v1::Mark parsed;
  if (!mark.value.empty()) RETURN_IF_ERROR(block::Parse(mark.value, parsed));
  if (parsed.has_watermark()) {
    by_task_[std::string(mark.key)] = FromMicros(parsed.watermark());
  } else {
    by_task_.erase(std::string(mark.key));
  }
  news_ = true;
  return absl::OkStatus();
}

std::optional<WallTime> QueueMarks::Least(int partitions) const {
  WallTime least = WallTime::max();
  for (int index = 0; index < partitions; ++index) {
    const auto found = by_task_.find(topology::FilterTask(flow_, index));
    if (found == by_task_.end()) return std::nullopt;
    least = std::min(least, found->second);
  }
  return least;
}

}  // namespace oncelog::stage
