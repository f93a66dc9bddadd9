#include "condition/respell.h"

#include <re2/re2.h>

#include <algorithm>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"

namespace oncelog::condition {
namespace {

// A number in parts. It is never converted, so it keeps all its digits.
struct Decimal {
  static std::optional<Decimal> Parse(std::string_view text) {
    static const RE2 kNumber(R"((?:\+|(-))?(\d*)(?:\.(\d*))?(?:[eE]([-+]?\d+))?)");
    Decimal number;
    const bool fits = RE2::FullMatch(text, kNumber, &number.sign, &number.whole, &number.fraction, &number.exponent);
    return fits && !(number.whole.empty() && number.fraction.empty()) ? std::optional(number) : std::nullopt;
  }

  std::string_view sign;
  std::string_view whole;
  std::string_view fraction;
  std::string_view exponent;
};

std::string_view WithoutLeadingZeros(std::string_view digits) {
  const std::size_t first = digits.find_first_not_of('0');
  return first == std::string_view::npos ? "0" : digits.substr(first);
}

}  // namespace

std::optional<std::string> JsonNumberOf(std::string_view text) {
  const std::optional<Decimal> number = Decimal::Parse(text);
  if (!number) return std::nullopt;
  return absl::StrCat(number->sign, WithoutLeadingZeros(number->whole), number->fraction.empty() ? "" : ".",
                      number->fraction, number->exponent.empty() ? "" : "e", number->exponent);
}

std::optional<std::string> JsonIntegerOf(std::string_view text) {
  constexpr int kExponentMax = 38;
  const std::optional<Decimal> number = Decimal::Parse(text);
  int exponent = 0;
  if (!number || (!number->exponent.empty() && !absl::SimpleAtoi(number->exponent, &exponent)) ||
      exponent > kExponentMax) {
    return std::nullopt;
  }
  std::string digits = absl::StrCat(number->whole, number->fraction);
  const auto point = static_cast<std::size_t>(std::max<std::ptrdiff_t>(std::ssize(number->whole) + exponent, 0));
  if (digits.find_first_not_of('0', point) != std::string::npos) return std::nullopt;
  digits.resize(point, '0');
  const std::string_view magnitude = WithoutLeadingZeros(digits);
  return absl::StrCat(magnitude == "0" ? "" : number->sign, magnitude);
}

}  // namespace oncelog::condition
