// The values that an event carries.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace oncelog::sdk {

class Properties;

// One JSON value. Text is UTF-8; the server replaces what is not with U+FFFD. NaN and the infinities become null.
class Value {
 public:
  // NOLINTBEGIN(google-explicit-constructor,misc-explicit-constructor): values are written as literals.
  Value(std::nullptr_t) {}
  Value(float number);
  Value(double number);
  Value(const char* text);
  Value(std::string_view text);
  Value(const std::string& text) : Value(std::string_view(text)) {}
  Value(const Properties& object);

  // A template, so that a pointer cannot pass for a bool.
  template <typename T, typename = std::enable_if_t<std::is_integral_v<T>>>  // NOLINT(modernize-use-constraints)
  Value(T number) {
    if constexpr (std::is_same_v<T, bool>) {
      json_ = number ? "true" : "false";
    } else {
      json_ = std::to_string(number);
    }
  }

  template <typename T>
  Value(const std::optional<T>& value) {
    if (value) json_ = Value(*value).json_;
  }

  template <typename T>
  Value(const std::vector<T>& items) : json_("[") {
    for (const T& item : items) json_.append(json_.size() > 1 ? "," : "").append(Value(item).json_);
    json_ += ']';
  }
  // NOLINTEND(google-explicit-constructor,misc-explicit-constructor)

  const std::string& json() const { return json_; }

 private:
  std::string json_ = "null";
};

// A JSON object: Properties{{"sku", "A-1"}, {"price", 9.5}}.
class Properties {
 public:
  Properties() = default;
  Properties(std::initializer_list<std::pair<std::string_view, Value>> members);

  // Empty unless `object` is the text of a JSON object. Numbers keep their spelling.
  static std::optional<Properties> FromJson(std::string_view object);

  // Adds a member, or replaces the one of that name.
  Properties& Set(std::string_view name, Value value);

  std::string ToJson() const;

 private:
  std::string parsed_;  // From FromJson. `members_` are laid over it.
  std::vector<std::pair<std::string, Value>> members_;
};

}  // namespace oncelog::sdk
