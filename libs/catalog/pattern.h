// The regular expressions of schemas. Internal to this library.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "base/status.h"

namespace re2 {
class RE2;
}  // namespace re2

namespace oncelog::catalog {

// RE2 matches in linear time and bounded memory, whatever the pattern and the text.
absl::StatusOr<std::shared_ptr<const re2::RE2>> CompilePattern(std::string_view pattern);

// The pattern that matches just the strings of a `format`. InvalidArgument if it has none.
absl::StatusOr<std::string> PatternOfFormat(std::string_view format);

}  // namespace oncelog::catalog
