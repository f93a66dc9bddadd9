#include "event/fingerprint.h"

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"

namespace oncelog::event {

void AppendHex(std::string& out, Fingerprint fingerprint) {
  out += absl::AlphaNum(absl::Hex(fingerprint.high, absl::kZeroPad16)).Piece();
  out += absl::AlphaNum(absl::Hex(fingerprint.low, absl::kZeroPad16)).Piece();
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
