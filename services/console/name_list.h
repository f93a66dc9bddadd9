#pragma once

#include <vector>

#include "catalog/change.h"
#include "console/answer.h"
#include "console/census.h"

namespace oncelog::console {

// One page of the names that are registered or were seen, the busiest first, as the request's `search`, `show` and
// `offset` ask; and how many there are of each kind.
absl::StatusOr<std::vector<Json::Member>> ListNames(const catalog::Snapshot& snapshot, const Census::Names& seen,
                                                    const http::Request& request);

}  // namespace oncelog::console
