#include "condition/scanner.h"

#include <re2/re2.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"

namespace oncelog::condition {
namespace {

constexpr std::size_t kStepsMax = 32;

bool IsWordByte(char byte) {
  return absl::ascii_isalnum(byte) || byte == '_' || byte == '$' || !absl::ascii_isascii(byte);
}

bool StartsCharacter(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) != 0x80; }

}  // namespace

Scanner::Scanner(std::string_view text) : text_(text), rest_(absl::StripLeadingAsciiWhitespace(text)) {}

void Scanner::Advance(std::size_t bytes) { rest_ = absl::StripLeadingAsciiWhitespace(rest_.substr(bytes)); }

std::string_view Scanner::NextWord() const { return {rest_.begin(), std::ranges::find_if_not(rest_, IsWordByte)}; }

bool Scanner::Take(std::string_view token) {
  if (IsWordByte(token.front()) ? NextWord() != token : !rest_.starts_with(token)) return false;
  Advance(token.size());
  return true;
}

absl::Status Scanner::Expect(std::string_view token) {
  return Take(token) ? absl::OkStatus() : Expected(absl::StrCat("`", token, "`"));
}

absl::StatusOr<std::string> Scanner::TakeString() {
  if (!at_string()) return Expected("a string in quotes");
  const bool has_escapes = rest_.front() == '"';
  std::size_t end = 1;
  while (end < rest_.size() && rest_[end] != rest_.front()) end += has_escapes && rest_[end] == '\\' ? 2 : 1;
  if (end >= rest_.size()) return Error("this string has no closing quote");
  std::string characters(rest_.substr(1, end - 1));
  if (has_escapes && !absl::CUnescape(rest_.substr(1, end - 1), &characters)) {
    return Error("this string has an unknown escape; between single quotes a backslash stands for itself");
  }
  Advance(end + 1);
  return characters;
}

absl::StatusOr<Literal> Scanner::TakeLiteral() {
  if (at_string()) {
    ASSIGN_OR_RETURN(std::string text, TakeString());
    return Literal{.kind = Value::Kind::kString, .text = std::move(text)};
  }
  if (Take("null")) return Literal{.kind = Value::Kind::kNull, .text = "null"};
  if (Take("true")) return Literal{.kind = Value::Kind::kBool, .text = "true"};
  if (Take("false")) return Literal{.kind = Value::Kind::kBool, .text = "false"};
  static const RE2 kNumber(R"((-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?)(?:$|[^\w.]))");
  Literal number{.kind = Value::Kind::kNumber};
  if (std::string_view rest = rest_; !RE2::Consume(&rest, kNumber, &number.text)) {
    return Expected("a string in quotes, a number, true, false or null");
  }
  Advance(number.text.size());
  return number;
}

absl::StatusOr<Step> Scanner::TakeName() {
  const std::string_view name = NextWord();
  if (name.empty() || absl::ascii_isdigit(name.front())) return Expected("a field");
  Advance(name.size());
  return std::string(name);
}

absl::StatusOr<Step> Scanner::TakeSubscript() {
  Step step;
  if (at_string()) {
    ASSIGN_OR_RETURN(step, TakeString());
  } else if (Take("*")) {
    step = EveryElement{};
  } else if (std::size_t index = 0; absl::SimpleAtoi(NextWord(), &index)) {
    Advance(NextWord().size());
    step = index;
  } else {
    return Expected("a name in quotes, an index or `*`");
  }
  RETURN_IF_ERROR(Expect("]"));
  return step;
}

absl::StatusOr<Path> Scanner::TakePath() {
  Path path;
  while (path.size() <= kStepsMax) {
    const bool is_subscript = Take("[");
    if (!is_subscript && !path.empty() && !Take(".")) return path;
    ASSIGN_OR_RETURN(path.emplace_back(), is_subscript ? TakeSubscript() : TakeName());
  }
  return Error(absl::StrCat("a field has at most ", kStepsMax, " parts"));
}

absl::Status Scanner::Error(std::string_view problem) const {
  const auto column = std::ranges::count_if(text_.substr(0, text_.size() - rest_.size()), StartsCharacter) + 1;
  return absl::InvalidArgumentError(absl::StrCat("column ", column, ": ", problem));
}

absl::Status Scanner::Expected(std::string_view what) const {
  if (at_end()) return Error(absl::StrCat("expected ", what, ", but the text ends"));
  const std::string_view found = NextWord().empty() ? rest_.substr(0, 1) : NextWord();
  return Error(absl::StrCat("expected ", what, ", found `", found, "`"));
}

}  // namespace oncelog::condition
