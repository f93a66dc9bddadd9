#include "event/fingerprint.h"

#include <array>

#include "absl/strings/numbers.h"

namespace oncelog::event {

void AppendHex(std::string& out, Fingerprint fingerprint) {
  // Abseil would allocate twice for each delivered event.
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::array<char, 32> text{};
  for (std::size_t place = 16; place-- > 0; fingerprint.high >>= 4U, fingerprint.low >>= 4U) {
    text[place] = kDigits[fingerprint.high % 16];
    text[place + 16] = kDigits[fingerprint.low % 16];
  }
  out.append(text.data(), text.size());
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
