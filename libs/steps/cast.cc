#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "base/json.h"
#include "condition/respell.h"
#include "steps/values.h"
#include "tracking/event_time.h"
#include "tracking/repair.h"

namespace oncelog::steps {
namespace {

using Type = config::step::Cast::Type;

std::optional<std::string> AsNumber(std::string_view text) {
  if (absl::ascii_isdigit(text.back()) && tracking::JudgeScalar(text) == tracking::Scalar::kValid) {
    return std::string(text);
  }
  return condition::JsonNumberOf(text);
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
  return type == Type::kNumber ? AsNumber(text) : condition::JsonIntegerOf(text);
}

}  // namespace oncelog::steps
