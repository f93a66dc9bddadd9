// Reads an archive back.
#pragma once

#include <functional>
#include <string_view>

#include "base/status.h"
#include "config/config.h"

namespace oncelog::archive {

// Visits, as its queue record, each archived event whose `timestamp` is at least `from` and before `to`, in bounded
// memory and in no order. Stops at the first error of `visit`.
absl::Status Read(const config::Archive& settings, WallTime from, WallTime to,
                  const std::function<absl::Status(std::string_view record)>& visit);

}  // namespace oncelog::archive
