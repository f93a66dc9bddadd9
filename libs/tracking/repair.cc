#include "tracking/repair.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

namespace oncelog::tracking {
namespace {

constexpr std::size_t kUnitEscapeBytes = 6;

struct Sequence {
  std::size_t bytes;
  bool valid;
};

// Measures the sequence at the front of `text`, which starts outside ASCII. An invalid one is the longest start of
// a valid one, or one byte, as the Unicode standard recommends.
Sequence MeasureUtf8(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  if (lead < 0xC2 || lead > 0xF4) return {1, false};
  const std::size_t wanted = std::countl_one(lead);
  unsigned char low = 0x80;
  unsigned char high = 0xBF;
  if (lead == 0xE0) low = 0xA0;
  if (lead == 0xF0) low = 0x90;
  if (lead == 0xED) high = 0x9F;
  if (lead == 0xF4) high = 0x8F;
  std::size_t bytes = 1;
  for (; bytes < wanted && bytes < text.size(); ++bytes, low = 0x80, high = 0xBF) {
    const auto next = static_cast<unsigned char>(text[bytes]);
    if (next < low || next > high) break;
  }
  return {bytes, bytes == wanted};
}

// The UTF-16 unit of the `\uXXXX` at the front of `text`.
std::optional<unsigned> EscapedUnit(std::string_view text) {
  if (text.size() < kUnitEscapeBytes || !text.starts_with("\\u")) return std::nullopt;
  unsigned unit = 0;
  const char* end = text.data() + kUnitEscapeBytes;
  if (std::from_chars(text.data() + 2, end, unit, 16).ptr != end) return std::nullopt;
  return unit;
}

bool IsHighSurrogate(unsigned unit) { return (unit & 0xFC00U) == 0xD800; }
bool IsLowSurrogate(unsigned unit) { return (unit & 0xFC00U) == 0xDC00; }

bool TakeDigits(std::string_view& text) {
  const auto digits = static_cast<std::size_t>(std::ranges::find_if_not(text, absl::ascii_isdigit) - text.begin());
  text.remove_prefix(digits);
  return digits > 0;
}

bool TakeOneOf(std::string_view& text, char one, char other) {
  if (text.empty() || (text.front() != one && text.front() != other)) return false;
  text.remove_prefix(1);
  return true;
}

bool IsNumber(std::string_view text) {
  absl::ConsumePrefix(&text, "-");
  if (!absl::ConsumePrefix(&text, "0") && !TakeDigits(text)) return false;
  if (absl::ConsumePrefix(&text, ".") && !TakeDigits(text)) return false;
  if (TakeOneOf(text, 'e', 'E')) {
    TakeOneOf(text, '+', '-');
    if (!TakeDigits(text)) return false;
  }
  return text.empty();
}

}  // namespace

std::string RepairCharacters(std::string_view json) {
  std::string repaired;
  repaired.reserve(json.size());
  bool in_string = false;
  bool escaped = false;
  while (!json.empty()) {
    const auto byte = static_cast<unsigned char>(json.front());
    const Sequence sequence = byte < 0x80 ? Sequence{1, true} : MeasureUtf8(json);
    if (in_string && byte < 0x20) {
      absl::StrAppend(&repaired, escaped ? "\\\\u" : "\\u", absl::Hex(byte, absl::kZeroPad4));
    } else {
      repaired += sequence.valid ? json.substr(0, sequence.bytes) : "\uFFFD";
    }
    if (byte == '"' && !escaped) in_string = !in_string;
    escaped = byte == '\\' && !escaped;
    json.remove_prefix(sequence.bytes);
  }
  return repaired;
}

void RepairEscapes(std::span<char> json, std::vector<const char*>& invalid) {
  const std::string_view text(json.data(), json.size());
  for (std::size_t at = 0; (at = text.find('\\', at)) != std::string_view::npos;) {
    const std::optional<unsigned> unit = EscapedUnit(text.substr(at));
    if (!unit) {
      if (at + 1 == text.size() || !std::string_view(R"("\/bfnrt)").contains(text[at + 1]))
        invalid.push_back(&json[at]);
      at += 2;
    } else if (IsHighSurrogate(*unit) && IsLowSurrogate(EscapedUnit(text.substr(at + kUnitEscapeBytes)).value_or(0))) {
      at += 2 * kUnitEscapeBytes;
    } else {
      if (IsHighSurrogate(*unit) || IsLowSurrogate(*unit)) std::ranges::copy(std::string_view("fffd"), &json[at + 2]);
      at += kUnitEscapeBytes;
    }
  }
}

Scalar JudgeScalar(std::string_view token) {
  if (token == "null" || token == "true" || token == "false" || IsNumber(token)) return Scalar::kValid;
  return token == "NaN" || token == "Infinity" || token == "-Infinity" ? Scalar::kNonFinite : Scalar::kInvalid;
}

}  // namespace oncelog::tracking
