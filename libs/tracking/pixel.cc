#include "tracking/pixel.h"

#include <algorithm>
#include <map>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "base/json.h"

namespace oncelog::tracking {
namespace {

using Names = std::vector<std::string_view>;

absl::StatusOr<std::string> FromBase64(std::string_view data) {
  std::string body;
  // A plus sign that the client did not escape has been decoded to a space.
  if (absl::Base64Unescape(absl::StrReplaceAll(data, {{" ", "+"}, {"-", "+"}, {"_", "/"}}), &body)) return body;
  return absl::InvalidArgumentError("The parameter data is not base64.");
}

// Sorted paths bring each object's members together, so that one pass writes them, however deep.
std::string FromDottedNames(const Parameters& parameters) {
  std::map<Names, std::string_view> values;
  for (const auto& [name, value] : parameters) values[absl::StrSplit(name, '.')] = value;

  std::string body = "{";
  Names open;
  for (const auto& [path, value] : values) {
    const auto parents_end = path.end() - 1;
    auto [kept, parent] = std::mismatch(open.begin(), open.end(), path.begin(), parents_end);
    body.append(open.end() - kept, '}');
    if (body.size() > 1) body += ',';
    for (; parent != parents_end; ++parent) absl::StrAppend(&body, JsonString(*parent), ":{");
    absl::StrAppend(&body, JsonString(path.back()), ":", JsonString(value));
    open.assign(path.begin(), parents_end);
  }
  return body.append(open.size() + 1, '}');
}

}  // namespace

absl::StatusOr<std::string> PixelBody(const Parameters& parameters) {
  const auto data = std::ranges::find(parameters, "data", &Parameters::value_type::first);
  return data == parameters.end() ? FromDottedNames(parameters) : FromBase64(data->second);
}

}  // namespace oncelog::tracking
