#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "absl/numeric/int128.h"

namespace oncelog::rollup {

// A number with 18 decimal places, so that sums are exact and do not depend on the order of their terms.
struct Decimal {
  absl::int128 whole = 0;      // Rounded down.
  std::uint64_t fraction = 0;  // In units of 10^-18.

  // Rounds further places. Empty unless `text` is a number below 10^24 in size, which leaves room for 10^14 terms.
  static std::optional<Decimal> Parse(std::string_view text);

  Decimal operator+(const Decimal& other) const;
  Decimal operator-() const;
  bool operator==(const Decimal&) const = default;
  std::strong_ordering operator<=>(const Decimal& other) const;

  double ToDouble() const;
  std::string ToString() const;
};

}  // namespace oncelog::rollup
