#include "event/fingerprint.h"

#include <algorithm>
#include <array>

#include "absl/strings/numbers.h"
#include "base/bytes.h"

namespace oncelog::event {
namespace {

constexpr auto kHexOfByte = [] {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::array<std::array<char, 2>, 256> pairs{};
  for (std::size_t byte = 0; byte < pairs.size(); ++byte) pairs[byte] = {kDigits[byte / 16], kDigits[byte % 16]};
  return pairs;
}();

}  // namespace

void AppendHex(std::string& out, Fingerprint fingerprint) {
  // Abseil's Hex would allocate twice for each delivered event.
  const std::array<std::uint64_t, 2> big_endian = {std::byteswap(fingerprint.high), std::byteswap(fingerprint.low)};
  std::array<std::array<char, 2>, sizeof big_endian> text{};
  std::ranges::transform(BytesOf(big_endian), text.begin(), [](unsigned char byte) { return kHexOfByte[byte]; });
  out += BytesOf(text);
}

std::string ToHex(Fingerprint fingerprint) {
  std::string hex;
  AppendHex(hex, fingerprint);
  return hex;
}

std::optional<Fingerprint> FromHex(std::string_view hex) {
  Fingerprint fingerprint;
  if (hex.size() != 32 || !absl::SimpleHexAtoi(hex.substr(0, 16), &fingerprint.high) ||
      !absl::SimpleHexAtoi(hex.substr(16), &fingerprint.low)) {
    return std::nullopt;
  }
  return fingerprint;
}

}  // namespace oncelog::event
