#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace oncelog::event {

// An event's identity, fixed once at access. Both halves are uniformly distributed.
struct Fingerprint {
  std::uint64_t high = 0;  // Its leading bits choose the filter partition.
  std::uint64_t low = 0;

  friend constexpr auto operator<=>(const Fingerprint&, const Fingerprint&) = default;
};

constexpr unsigned kRangeBitsMax = 16;

// Which of 2^bits equal ranges holds `fingerprint`. One more bit splits range n into n and n + 2^bits.
constexpr std::uint32_t RangeOf(Fingerprint fingerprint, int bits) {
  return static_cast<std::uint32_t>(fingerprint.high >> (64 - kRangeBitsMax)) & ((1U << bits) - 1);
}

// 32 hex digits, `high` first.
void AppendHex(std::string& out, Fingerprint fingerprint);
std::string ToHex(Fingerprint fingerprint);
std::optional<Fingerprint> FromHex(std::string_view hex);

// A count of events with an order-free sum of their fingerprints, so that one loss and one duplicate do not cancel.
struct Tally {
  std::uint64_t count = 0;
  std::uint64_t sum = 0;  // Of `low`, modulo 2^64.

  static constexpr Tally Of(Fingerprint fingerprint) { return {.count = 1, .sum = fingerprint.low}; }
  constexpr Tally& operator+=(Tally other) { return *this = {.count = count + other.count, .sum = sum + other.sum}; }
  constexpr Tally& operator-=(Tally other) { return *this = {.count = count - other.count, .sum = sum - other.sum}; }
  friend constexpr bool operator==(Tally, Tally) = default;
};

}  // namespace oncelog::event
