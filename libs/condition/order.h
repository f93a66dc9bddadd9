// How numbers and versions compare.
#pragma once

#include <compare>
#include <optional>
#include <string_view>

#include "absl/numeric/int128.h"

namespace oncelog::condition {

// A whole number of up to 38 digits is exact; any other is a double.
class Number {
 public:
  static std::optional<Number> Parse(std::string_view text);
  std::partial_ordering operator<=>(const Number& other) const;

 private:
  std::optional<absl::int128> whole_;
  double real_ = 0;
};

// Such as 7.10, v7.10.0 or 7.10.0-beta.2+51, ordered as Semantic Versioning does. It points into the parsed text.
class Version {
 public:
  static std::optional<Version> Parse(std::string_view text);
  std::weak_ordering operator<=>(const Version& other) const;

 private:
  std::string_view numbers_;
  std::string_view prerelease_;
};

}  // namespace oncelog::condition
