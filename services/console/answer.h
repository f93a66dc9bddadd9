// What the console's handlers answer with.
#pragma once

#include <concepts>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/status.h"
#include "http/message.h"

namespace oncelog::console {

// The text of one JSON value.
class Json {
 public:
  using Member = std::pair<std::string_view, Json>;

  // NOLINTBEGIN(google-explicit-constructor): an answer is written like the JSON that it stands for.
  Json() = default;
  Json(std::string_view text);
  Json(const std::string& text) : Json(std::string_view(text)) {}
  Json(const char* text) : Json(std::string_view(text)) {}
  Json(bool flag) : text_(flag ? "true" : "false") {}
  Json(std::integral auto number) : text_(std::to_string(number)) {}
  Json(double number);
  Json(WallTime time) : Json(FormatTime(time)) {}
  template <class T>
  Json(const std::optional<T>& value) : Json(value ? Json(*value) : Json()) {}
  Json(const std::vector<Json>& items);
  Json(const std::vector<std::string>& items) : Json(std::vector<Json>(items.begin(), items.end())) {}
  // NOLINTEND(google-explicit-constructor)

  static Json Object(const std::vector<Member>& members);
  // `text` is JSON already.
  static Json Raw(std::string text);

  const std::string& text() const { return text_; }

 private:
  std::string text_ = "null";
};

using Answer = absl::StatusOr<Json>;

http::Response Respond(const Answer& answer);

// A query parameter, or "" if it is absent.
std::string TextOf(const http::Request& request, std::string_view parameter);
// A query parameter that is a whole number and not negative, or 0 if it is absent.
absl::StatusOr<std::int64_t> NumberOf(const http::Request& request, std::string_view parameter);

// Whether a search box finds `name`: by a pattern if `search` has a `*`, else by any part of it, in any case.
bool Finds(std::string_view search, std::string_view name);

}  // namespace oncelog::console
