#include "rollup/decimal.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

namespace oncelog::rollup {
namespace {

constexpr int kPlaces = 18;
constexpr std::uint64_t kOne = 1'000'000'000'000'000'000;
constexpr int kExponentMax = 400;

std::string_view TakeDigits(std::string_view& text) {
  const std::string_view digits(text.begin(), std::ranges::find_if_not(text, absl::ascii_isdigit));
  text.remove_prefix(digits.size());
  return digits;
}

// The digits on both sides of the point as one row, with zeros all around.
struct Digits {
  std::string_view before;
  std::string_view after;

  unsigned operator[](std::ptrdiff_t place) const {
    if (place < 0 || place >= std::ssize(before) + std::ssize(after)) return 0;
    return (place < std::ssize(before) ? before[place] : after[place - std::ssize(before)]) - '0';
  }
};

}  // namespace

std::optional<Decimal> Decimal::Parse(std::string_view text) {
  text = absl::StripAsciiWhitespace(text);
  const bool negative = absl::ConsumePrefix(&text, "-");
  if (!negative) absl::ConsumePrefix(&text, "+");
  Digits digits{.before = TakeDigits(text)};
  if (absl::ConsumePrefix(&text, ".")) digits.after = TakeDigits(text);
  if (digits.before.empty() && digits.after.empty()) return std::nullopt;
  int exponent = 0;
  if (!text.empty() && (absl::ascii_tolower(text.front()) != 'e' || !absl::SimpleAtoi(text.substr(1), &exponent))) {
    return std::nullopt;
  }
  if (exponent < -kExponentMax || exponent > kExponentMax) return std::nullopt;

  const std::ptrdiff_t point = std::ssize(digits.before) + exponent;
  Decimal number;
  for (std::ptrdiff_t place = 0; place < point; ++place) {
    number.whole = (number.whole * 10) + digits[place];
    if (number.whole >= absl::int128(kOne) * 1'000'000) return std::nullopt;
  }
  for (int place = 0; place < kPlaces; ++place) number.fraction = (number.fraction * 10) + digits[point + place];
  if (digits[point + kPlaces] >= 5) number = number + Decimal{.fraction = 1};
  return negative ? -number : number;
}

Decimal Decimal::operator+(const Decimal& other) const {
  const std::uint64_t fractions = fraction + other.fraction;
  return {.whole = whole + other.whole + (fractions / kOne), .fraction = fractions % kOne};
}

Decimal Decimal::operator-() const {
  return fraction == 0 ? Decimal{.whole = -whole} : Decimal{.whole = -whole - 1, .fraction = kOne - fraction};
}

std::strong_ordering Decimal::operator<=>(const Decimal& other) const {
  if (whole == other.whole) return fraction <=> other.fraction;
  return whole < other.whole ? std::strong_ordering::less : std::strong_ordering::greater;
}

double Decimal::ToDouble() const {
  if (whole < 0) return -(-*this).ToDouble();
  return static_cast<double>(whole) + (static_cast<double>(fraction) / static_cast<double>(kOne));
}

std::string Decimal::ToString() const {
  if (whole < 0) return "-" + (-*this).ToString();
  if (fraction == 0) return absl::StrCat(whole);
  const std::string places = absl::StrCat(absl::Dec(fraction, absl::kZeroPad18));
  return absl::StrCat(whole, ".", places.substr(0, places.find_last_not_of('0') + 1));
}

}  // namespace oncelog::rollup
