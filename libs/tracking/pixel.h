#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/status.h"

namespace oncelog::tracking {

using Parameters = std::vector<std::pair<std::string_view, std::string_view>>;

// The JSON body that a pixel request's decoded query stands for: its base64 `data`, or else its parameters as strings,
// nested at the dots in their names. InvalidArgument if `data` is not base64.
absl::StatusOr<std::string> PixelBody(const Parameters& parameters);

}  // namespace oncelog::tracking
