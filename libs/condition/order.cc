#include "condition/order.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"

namespace oncelog::condition {
namespace {

bool IsDigits(std::string_view text) { return !text.empty() && std::ranges::all_of(text, absl::ascii_isdigit); }

std::string_view TakePart(std::string_view& dotted) {
  const std::string_view part = dotted.substr(0, dotted.find('.'));
  dotted.remove_prefix(std::min(dotted.size(), part.size() + 1));
  return part;
}

// No digits at all are zero.
std::weak_ordering CompareDigits(std::string_view left, std::string_view right) {
  const auto by_value = [](std::string_view digits) {
    digits.remove_prefix(std::min(digits.size(), digits.find_first_not_of('0')));
    return std::pair(digits.size(), digits);
  };
  return by_value(left) <=> by_value(right);
}

std::weak_ordering CompareIdentifiers(std::string_view left, std::string_view right) {
  if (IsDigits(left) != IsDigits(right)) return IsDigits(right) <=> IsDigits(left);
  return IsDigits(left) ? CompareDigits(left, right) : left <=> right;
}

std::weak_ordering ComparePrereleases(std::string_view left, std::string_view right) {
  if (left.empty() || right.empty()) return left.empty() <=> right.empty();
  while (!left.empty() && !right.empty()) {
    if (const auto order = CompareIdentifiers(TakePart(left), TakePart(right)); std::is_neq(order)) return order;
  }
  return left.size() <=> right.size();
}

std::partial_ordering CompareWholes(absl::int128 left, absl::int128 right) { return (left > right) <=> (left < right); }

std::partial_ordering CompareWholeWithReal(absl::int128 whole, double real) {
  constexpr double kPastWhole = 0x1p127;
  if (real >= kPastWhole || real <= -kPastWhole) return 0.0 <=> real;
  const absl::int128 truncated(real);
  if (whole != truncated) return CompareWholes(whole, truncated);
  return static_cast<double>(truncated) <=> real;
}

}  // namespace

std::optional<Number> Number::Parse(std::string_view text) {
  Number number;
  if (absl::int128 whole = 0; absl::SimpleAtoi(text, &whole)) {
    number.whole_ = whole;
  } else if (!absl::SimpleAtod(text, &number.real_)) {
    return std::nullopt;
  }
  return number;
}

std::partial_ordering Number::operator<=>(const Number& other) const {
  if (whole_ && other.whole_) return CompareWholes(*whole_, *other.whole_);
  if (whole_) return CompareWholeWithReal(*whole_, other.real_);
  if (other.whole_) return 0 <=> CompareWholeWithReal(*other.whole_, real_);
  return real_ <=> other.real_;
}

std::optional<Version> Version::Parse(std::string_view text) {
  if (text.starts_with('v') || text.starts_with('V')) text.remove_prefix(1);
  text = text.substr(0, text.find_first_of("+ "));
  Version version;
  version.numbers_ = text.substr(0, text.find('-'));
  if (version.numbers_.size() < text.size()) version.prerelease_ = text.substr(version.numbers_.size() + 1);
  for (const std::string_view part : absl::StrSplit(version.numbers_, '.')) {
    if (!IsDigits(part)) return std::nullopt;
  }
  return version;
}

std::weak_ordering Version::operator<=>(const Version& other) const {
  for (std::string_view left = numbers_, right = other.numbers_; !left.empty() || !right.empty();) {
    if (const auto order = CompareDigits(TakePart(left), TakePart(right)); std::is_neq(order)) return order;
  }
  return ComparePrereleases(prerelease_, other.prerelease_);
}

}  // namespace oncelog::condition
