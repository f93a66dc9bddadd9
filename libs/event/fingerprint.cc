#include "event/fingerprint.h"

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

}  // namespace oncelog::event
