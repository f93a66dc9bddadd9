#include "http/message.h"

#include <curl/curl.h>

#include <algorithm>
#include <memory>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "base/json.h"

namespace oncelog::http {
namespace {

std::string FormDecode(std::string_view text) { return PercentDecode(absl::StrReplaceAll(text, {{"+", " "}})); }

}  // namespace

std::string_view Request::Header(std::string_view name) const {
  for (const Field& header : headers) {
    if (header.name.size() == name.size() && absl::EqualsIgnoreCase(header.name, name)) return header.value;
  }
  return {};
}

std::string_view Request::Path() const { return std::string_view(target).substr(0, target.find('?')); }

std::vector<Field> Request::Query() const {
  std::vector<Field> parameters;
  const std::size_t mark = target.find('?');
  if (mark == std::string::npos) return parameters;
  for (const std::string_view pair :
       absl::StrSplit(std::string_view(target).substr(mark + 1), '&', absl::SkipEmpty())) {
    const std::pair<std::string_view, std::string_view> parts = absl::StrSplit(pair, absl::MaxSplits('=', 1));
    parameters.push_back({FormDecode(parts.first), FormDecode(parts.second)});
  }
  return parameters;
}

std::optional<std::string> Request::Parameter(std::string_view name) const {
  std::vector<Field> parameters = Query();
  const auto found = std::ranges::find(parameters, name, &Field::name);
  if (found == parameters.end()) return std::nullopt;
  return std::move(found->value);
}

Response Error(int status, std::string_view code, std::string_view message) {
  Response response{.status = status,
                    .body = absl::StrCat(R"({"code":)", JsonString(code), R"(,"message":)", JsonString(message), "}")};
  if (status == 429 || status == 503) response.headers = {{"Retry-After", "1"}, {"X-RateLimit-Reset", "1"}};
  return response;
}

std::string PercentDecode(std::string_view text) {
  if (!text.contains('%')) return std::string(text);
  int length = 0;
  const std::unique_ptr<char, decltype(&curl_free)> decoded(
      curl_easy_unescape(nullptr, text.data(), static_cast<int>(text.size()), &length), &curl_free);
  return {decoded.get(), static_cast<std::size_t>(length)};
}

}  // namespace oncelog::http
