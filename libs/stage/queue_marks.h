#pragma once

#include <map>
#include <optional>
#include <string>

#include "stream/log.h"

namespace oncelog::stage {

// A queue holds nothing but events, so its filter tasks put their watermarks into the `marks` stream. This keeps
// those of one flow.
class QueueMarks {
 public:
  explicit QueueMarks(std::string flow) : flow_(std::move(flow)) {}

  absl::Status Note(stream::Record mark);
  // Whether one has come since the last call.
  bool TakeNews() { return std::exchange(news_, false); }
  // Empty until each of the filter's tasks has sent one.
  std::optional<WallTime> Least(int partitions) const;

 private:
  std::string flow_;
  std::map<std::string, WallTime, std::less<>> by_task_;
  bool news_ = false;
};

}  // namespace oncelog::stage
