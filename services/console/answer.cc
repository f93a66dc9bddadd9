#include "console/answer.h"

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/json.h"
#include "event/selection.h"

namespace oncelog::console {

Json::Json(std::string_view text) : text_(JsonString(text)) {}

Json::Json(double number) : text_(absl::StrCat(number)) {}

Json::Json(const std::vector<Json>& items) {
  const auto append = [](std::string* out, const Json& item) { *out += item.text(); };
  text_ = absl::StrCat("[", absl::StrJoin(items, ",", append), "]");
}

Json Json::Object(const std::vector<Member>& members) {
  const auto append = [](std::string* out, const Member& member) {
    absl::StrAppend(out, JsonString(member.first), ":", member.second.text());
  };
  return Raw(absl::StrCat("{", absl::StrJoin(members, ",", append), "}"));
}

Json Json::Raw(std::string text) {
  Json json;
  json.text_ = std::move(text);
  return json;
}

http::Response Respond(const Answer& answer) {
  const std::string_view message = answer.status().message();
  switch (answer.status().code()) {
    case absl::StatusCode::kOk:
      return {.body = answer->text()};
    case absl::StatusCode::kInvalidArgument:
      return http::Error(400, "invalid", message);
    case absl::StatusCode::kNotFound:
      return http::Error(404, "not_found", message);
    case absl::StatusCode::kAborted:
      return http::Error(409, "conflict", message);
    case absl::StatusCode::kResourceExhausted:
      return http::Error(429, "busy", message);
    default:
      return http::Error(503, "unavailable", message);
  }
}

std::string TextOf(const http::Request& request, std::string_view parameter) {
  return request.Parameter(parameter).value_or("");
}

absl::StatusOr<std::int64_t> NumberOf(const http::Request& request, std::string_view parameter) {
  std::int64_t number = 0;
  if (absl::SimpleAtoi(request.Parameter(parameter).value_or("0"), &number) && number >= 0) return number;
  return absl::InvalidArgumentError(absl::StrCat("`", parameter, "` must be a whole number, 0 or more"));
}

bool Finds(std::string_view search, std::string_view name) {
  if (search.contains('*')) return event::Matches(search, name);
  return search.empty() || absl::StrContainsIgnoreCase(name, search);
}

}  // namespace oncelog::console
