// The regular expressions of schemas. Internal to this library.
#pragma once

#include <memory>
#include <string_view>

#include "base/status.h"

namespace re2 {
class RE2;
}  // namespace re2

namespace oncelog::catalog {

// RE2 matches in linear time and bounded memory, whatever the pattern and the text.
absl::StatusOr<std::shared_ptr<const re2::RE2>> CompilePattern(std::string_view pattern);

// Bounds what the patterns of one schema take to compile and to keep. InvalidArgument past a limit.
class PatternTally {
 public:
  // Also InvalidArgument if it does not compile.
  absl::Status Add(std::string_view pattern);
  // For a format's pattern, which is known to be small.
  absl::Status Count();

 private:
  int patterns_ = 0;
  std::size_t bytes_ = 0;
  int instructions_ = 0;
};

}  // namespace oncelog::catalog
