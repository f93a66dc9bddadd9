// The language in which flows, subscribers and grey rules choose events by their fields. See docs/conditions.md.
#pragma once

#include <limits>
#include <memory>
#include <string_view>

#include "base/bytes.h"
#include "base/status.h"
#include "condition/subject.h"  // IWYU pragma: export

namespace oncelog::condition {

constexpr std::size_t kTextBytesMax = 16 * kKiB;
constexpr int kNestingMax = 32;
constexpr int kPatternsMax = 16;
constexpr int kAnyNumberOfTests = std::numeric_limits<int>::max();

// Immutable, cheap to copy and thread-safe.
class Condition {
 public:
  // Matches every event, without reading it.
  Condition() = default;

  // InvalidArgument, with a message that starts "column N: ".
  static absl::StatusOr<Condition> Parse(std::string_view text, int tests_max = kAnyNumberOfTests);

  // Never fails: a test of a field that is missing, or of another type, is false.
  bool Matches(Subject& subject) const { return !test_ || (*test_)(subject); }

 private:
  std::shared_ptr<const Test> test_;
};

// A field as a condition writes it, such as `properties["order id"]`. Errors are as for Condition::Parse.
absl::StatusOr<Path> ParsePath(std::string_view text);

}  // namespace oncelog::condition
