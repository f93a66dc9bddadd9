// The values of `format` in schemas. Internal to this library.
#pragma once

#include <string>
#include <string_view>

#include "base/status.h"

namespace oncelog::catalog {

// The pattern that matches the strings of a `format`. InvalidArgument if it has none.
absl::StatusOr<std::string> PatternOfFormat(std::string_view format);

}  // namespace oncelog::catalog
