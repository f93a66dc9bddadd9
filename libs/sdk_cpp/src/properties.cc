#include "oncelog/properties.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "json.h"

namespace oncelog::sdk {
namespace {

// The shortest text that reads back as `number`, in any locale.
template <typename T>
std::string NumberJson(T number) {
  if (!std::isfinite(number)) return "null";
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), number).ptr};
}

}  // namespace

Value::Value(float number) : json_(NumberJson(number)) {}

Value::Value(double number) : json_(NumberJson(number)) {}

Value::Value(const char* text) {
  if (text) *this = std::string_view(text);
}

Value::Value(std::string_view text) {
  json_.clear();
  json::AppendString(json_, text);
}

Value::Value(const Properties& object) : json_(object.ToJson()) {}

Properties::Properties(std::initializer_list<std::pair<std::string_view, Value>> members) {
  members_.reserve(members.size());
  for (const auto& [name, value] : members) Set(name, value);
}

std::optional<Properties> Properties::FromJson(std::string_view object) {
  std::optional<std::string> compact = json::Object(object);
  if (!compact) return std::nullopt;
  Properties properties;
  properties.parsed_ = std::move(*compact);
  return properties;
}

Properties& Properties::Set(std::string_view name, Value value) {
  const auto same = std::find_if(members_.begin(), members_.end(), [&](auto& member) { return member.first == name; });
  if (same == members_.end()) {
    members_.emplace_back(name, std::move(value));
  } else {
    same->second = std::move(value);
  }
  return *this;
}

std::string Properties::ToJson() const {
  if (members_.empty() && !parsed_.empty()) return parsed_;
  std::string out = "{";
  if (!parsed_.empty()) {
    // A merge patch would mix objects and drop nulls, so it only takes the old members away.
    Properties removals;
    for (const auto& [name, value] : members_) removals.Set(name, nullptr);
    out = json::Merge(parsed_, removals.ToJson());
    out.pop_back();
  }
  for (const auto& [name, value] : members_) {
    if (out.size() > 1) out += ',';
    json::AppendString(out, name);
    out.append(":").append(value.json());
  }
  out += '}';
  return out;
}

}  // namespace oncelog::sdk
