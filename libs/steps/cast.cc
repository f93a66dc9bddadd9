#include <re2/re2.h>

#include <algorithm>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "base/json.h"
#include "steps/values.h"
#include "tracking/event_time.h"
#include "tracking/repair.h"

namespace oncelog::steps {
namespace {

using Type = config::step::Cast::Type;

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

std::optional<std::string> AsNumber(std::string_view text) {
  if (absl::ascii_isdigit(text.back()) && tracking::JudgeScalar(text) == tracking::Scalar::kValid) {
    return std::string(text);
  }
  const std::optional<Decimal> number = Decimal::Parse(text);
  if (!number) return std::nullopt;
  return absl::StrCat(number->sign, WithoutLeadingZeros(number->whole), number->fraction.empty() ? "" : ".",
                      number->fraction, number->exponent.empty() ? "" : "e", number->exponent);
}

std::optional<std::string> AsInteger(std::string_view text) {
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

std::optional<std::string> AsBoolean(std::string_view text) {
  bool value = false;
  if (!absl::SimpleAtob(text, &value)) return std::nullopt;
  return value ? "true" : "false";
}

std::optional<std::string> AsTime(std::string_view text, bool is_string) {
  if (is_string) {
    const std::optional<tracking::ClientTime> parsed = tracking::ParseTime(text);
    return parsed ? std::optional(JsonString(FormatTime(parsed->time))) : std::nullopt;
  }
  // As seconds, 10^11 is in the year 5138; as milliseconds, in 1973.
  constexpr double kSecondsMax = 1e11;
  double count = 0;
  if (!absl::SimpleAtod(text, &count) || count < 0 || count >= kSecondsMax * 1000) return std::nullopt;
  return JsonString(FormatTime(FromMicros(std::llround(count * (count < kSecondsMax ? 1e6 : 1e3)))));
}

}  // namespace

std::optional<std::string> Cast(Node& node, Type type) {
  if (node.is_null()) return "null";
  if (type == Type::kString) return node.is_string() ? std::string(node.Json()) : JsonString(node.Json());
  if (node.is_container()) return std::nullopt;
  const std::string_view text = absl::StripAsciiWhitespace(*node.Text());
  if (text.empty()) return "null";
  if (type == Type::kBoolean) return AsBoolean(text);
  if (type == Type::kTime) return AsTime(text, node.is_string());
  if (node.is_bool()) return text == "true" ? "1" : "0";
  return type == Type::kNumber ? AsNumber(text) : AsInteger(text);
}

}  // namespace oncelog::steps
