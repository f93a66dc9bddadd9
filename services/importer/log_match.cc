#include "importer/log_match.h"

#include <re2/re2.h>

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "importer/json_text.h"
#include "importer/time_reader.h"

namespace oncelog::importer {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;
constexpr std::size_t kNumberBytesMax = 20;
constexpr std::string_view kNextServer = ", ";
constexpr std::string_view kNextGroup = " : ";

std::size_t FindClosingQuote(std::string_view rest) {
  for (std::size_t at = rest.find('"'); at != kNowhere; at = rest.find('"', at + 1)) {
    std::size_t backslashes = 0;
    while (backslashes < at && rest[at - backslashes - 1] == '\\') ++backslashes;
    if (backslashes % 2 == 0) return at;
  }
  return kNowhere;
}

// The first `stop` that is not part of a separator within a list.
std::size_t FindListEnd(std::string_view rest, std::string_view stop) {
  std::size_t at = rest.find(stop);
  if (stop.starts_with(kNextServer) || stop.starts_with(kNextGroup)) return at;
  while (at != kNowhere) {
    const std::string_view here = rest.substr(at);
    const bool after_comma = at > 0 && rest.substr(at - 1).starts_with(kNextServer);
    if (!after_comma && !here.starts_with(kNextServer) && !here.starts_with(kNextGroup)) break;
    at = rest.find(stop, at + (here.starts_with(kNextGroup) ? kNextGroup.size() : 1));
  }
  return at;
}

std::size_t FindUnquotedEnd(Shape shape, std::string_view rest, std::string_view stop) {
  switch (shape) {
    case Shape::kLogTime:
      return rest.find(stop, kLogTimeBytes);
    case Shape::kRequest:
      return rest.find(stop, stop.starts_with(' ') ? rest.find(" HTTP/") + 1 : 0);
    case Shape::kAddress:
      // Before a port, the colons of IPv6 are not the end.
      if (stop == ":") return rest.rfind(':', rest.find_first_not_of("0123456789abcdef.:"));
      [[fallthrough]];
    case Shape::kList:
    case Shape::kNumbersToAdd:
    case Shape::kNumbersToLast:
      return FindListEnd(rest, stop);
    default:
      return rest.find(stop);
  }
}

// Where the value at the start of `rest` ends.
std::size_t FindEnd(const LogPattern& pattern, const Variable& variable, std::string_view rest) {
  const bool is_last = &variable == &pattern.variables.back();
  if (variable.after.starts_with('"')) {
    if (pattern.escaped) return FindClosingQuote(rest);
    return is_last ? rest.rfind(variable.after) : rest.find(variable.after);
  }
  if (!variable.after.empty()) return FindUnquotedEnd(variable.shape, rest, variable.after);
  if (!is_last) return rest.find('/');  // A path follows.
  if (variable.shape == Shape::kText || variable.shape == Shape::kUser) return rest.size();
  return std::min(FindUnquotedEnd(variable.shape, rest, " "), rest.size());
}

bool IsDigits(std::string_view text) { return !text.empty() && std::ranges::all_of(text, absl::ascii_isdigit); }

bool IsNumber(std::string_view text) {
  const std::size_t point = text.find('.');
  return text.size() <= kNumberBytesMax && IsDigits(text.substr(0, point)) &&
         (point == kNowhere || IsDigits(text.substr(point + 1)));
}

bool IsListOf(std::string_view list, bool (*is_item)(std::string_view)) {
  while (!list.empty()) {
    if (const std::string_view item = TakeItem(list); item != "-" && !is_item(item)) return false;
  }
  return true;
}

bool IsHost(std::string_view text) {
  const auto in_ipv4 = [](char c) { return absl::ascii_isdigit(c) || c == '.'; };
  if (std::ranges::all_of(text, in_ipv4)) return std::ranges::count(text, '.') <= 3;
  return std::ranges::all_of(
      text, [](char c) { return absl::ascii_isalnum(c) || c == '.' || c == ':' || c == '-' || c == '_' || c == '%'; });
}

// What `value` should have been; empty if it fits.
std::string_view Expected(Shape shape, std::string_view value) {
  switch (shape) {
    case Shape::kLogTime:
      return value.size() == kLogTimeBytes ? "" : "a time such as 31/Jan/2027:08:00:00 +0100";
    case Shape::kIdent:
      return value.find_first_of(".:") == kNowhere ? "" : "a name or -";
    case Shape::kUser:
      return value.contains(" - ") ? "one name" : "";
    case Shape::kAddress:
      return IsListOf(value, IsHost) ? "" : "an address";
    case Shape::kNumber:
      return IsNumber(value) ? "" : "a number";
    case Shape::kNumbersToAdd:
    case Shape::kNumbersToLast:
      return IsListOf(value, IsNumber) ? "" : "numbers";
    default:
      return "";
  }
}

Fault Mismatch(std::string_view line, std::string_view rest, std::string_view expected) {
  const std::size_t at = line.size() - rest.size();
  return {.detail = absl::StrCat("At byte ", at + 1, ": expected ", expected, ", but found ",
                                 rest.empty() ? "the end of the line" : Quoted(rest), "."),
          .at = at};
}

// `open` is the end of the line that no fixed text has been checked against.
std::optional<Fault> CheckEnd(std::string_view line, std::string_view extra, std::string_view open) {
  static const RE2 log_time(R"(\[\d\d/\w{3}/\d{4}:)");
  if (!extra.empty() && !std::string_view(" \t,;|").contains(extra.front())) {
    return Mismatch(line, extra, "the end of the line");
  }
  if (open.contains('[') && RE2::PartialMatch(open, log_time)) return Mismatch(line, open, "no second request");
  return std::nullopt;
}

}  // namespace

std::string_view TakeItem(std::string_view& list) {
  if (!list.contains(' ')) return std::exchange(list, {});
  std::size_t end = 0;
  while (end < list.size() && !list.substr(end).starts_with(kNextServer) && !list.substr(end).starts_with(kNextGroup)) {
    ++end;
  }
  const std::string_view item = list.substr(0, end);
  list.remove_prefix(end);
  if (!absl::ConsumePrefix(&list, kNextServer)) absl::ConsumePrefix(&list, kNextGroup);
  return item;
}

std::optional<Fault> Match(const LogPattern& pattern, std::string_view line, std::vector<std::string_view>& values,
                           std::string_view& extra) {
  std::string_view rest = line;
  if (!absl::ConsumePrefix(&rest, pattern.before)) return Mismatch(line, rest, Quoted(pattern.before));
  values.clear();
  std::string_view open;
  for (const Variable& variable : pattern.variables) {
    const std::size_t end = FindEnd(pattern, variable, rest);
    if (end == kNowhere) {
      const std::string_view stop = variable.after.empty() ? std::string_view("/") : variable.after;
      return Mismatch(line, rest, absl::StrCat("$", variable.name, " and then ", Quoted(stop)));
    }
    const std::string_view value = rest.substr(0, end);
    values.push_back(value == "-" ? std::string_view() : value);
    if (const std::string_view expected = values.back().empty() ? "" : Expected(variable.shape, value);
        !expected.empty()) {
      return Mismatch(line, rest, absl::StrCat(expected, " for $", variable.name));
    }
    open = rest;
    rest.remove_prefix(end);
    if (!absl::ConsumePrefix(&rest, variable.after)) {
      return Mismatch(line, rest, absl::StrCat(Quoted(variable.after), " after $", variable.name));
    }
  }
  extra = absl::StripAsciiWhitespace(rest);
  return CheckEnd(line, rest, pattern.variables.back().after.empty() ? open : rest);
}

}  // namespace oncelog::importer
