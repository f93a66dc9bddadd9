#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "stream/log.h"

namespace oncelog::aggregate {

// Deletes the state and the tasks of every version of an aggregate but `kept`, and returns those versions. If `kept`
// is empty, the results stream goes too.
absl::StatusOr<std::vector<std::string>> RemoveVersions(stream::Log& log, std::string_view name, std::string_view kept);

}  // namespace oncelog::aggregate
