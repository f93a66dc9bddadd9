#include "importer/log_pattern.h"

#include <re2/re2.h>

#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "importer/json_text.h"

namespace oncelog::importer {
namespace {

constexpr auto kShapes = std::to_array<std::pair<const char*, Shape>>({
    {"request", Shape::kRequest},
    {"(request_|document_)?uri", Shape::kPath},
    {"time_local", Shape::kLogTime},
    {"time_iso8601|request_id|scheme|ssl_protocol|ssl_cipher|pipe|upstream_cache_status", Shape::kWord},
    {"remote_ident", Shape::kIdent},
    {"remote_user", Shape::kUser},
    {"(realip_)?remote_addr|server_addr|proxy_protocol_addr", Shape::kAddress},
    {"(http|proxy_add)_x_forwarded_for|http_x_real_ip|upstream_addr", Shape::kList},
    {"status|(body_)?bytes_(sent|received)|request_(length|time)|connection(_requests|_time)?|msec|pid|gzip_ratio|"
     "session_time|(remote|server|realip_remote|proxy_protocol)_port",
     Shape::kNumber},
    {"upstream_((response|connect|header|queue|first_byte|session)_time|bytes_(sent|received))", Shape::kNumbersToAdd},
    {"upstream_(status|response_length)", Shape::kNumbersToLast},
});

Shape ShapeOf(std::string_view name) {
  const std::string lower = absl::AsciiStrToLower(name);
  for (const auto& [names, shape] : kShapes) {
    if (RE2::FullMatch(lower, names)) return shape;
  }
  return Shape::kText;
}

std::string WithoutConfEscapes(std::string_view text) {
  return absl::StrReplaceAll(text, {{"\\\\", "\\"}, {"\\\"", "\""}, {"\\'", "'"}, {"\\t", "\t"}});
}

// Whether it is all of a directive or its end, and not a bare format, which may start with a double quote too.
bool IsDirective(std::string_view pasted) {
  static const RE2 directive(R"re((?s)(?:#[^\n]*\n\s*)*log_format\s.*|'.*|".*(?:\\"|\n).*|)re"
                             R"re((?:[\w-]+\s+)?(?:escape=.*|['"].*['"]\s*;\s*(?:#.*)?|'.*'))re");
  return RE2::FullMatch(pasted, directive);
}

// Joins the pieces of a directive, as nginx reads its configuration. What follows its semicolon is no part of it.
absl::StatusOr<std::string> JoinPieces(std::string_view rest, bool& escaped) {
  static const RE2 gap(R"re((?:\s|#[^\n]*)*)re");
  static const RE2 name(R"re((?:log_format\s+\S+|[\w-]+)\s)re");
  static const RE2 option(R"re(escape=(default|json|none)\s)re");
  static const RE2 piece(R"re((?s)'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)"|([^\s'";][^\s;]*))re");
  const auto take = [&rest](const RE2& token, auto*... parts) {
    RE2::Consume(&rest, gap);
    return RE2::Consume(&rest, token, parts...);
  };
  take(name);
  std::string escape;
  take(option, &escape);
  escaped = escape != "none";
  std::string format;
  for (std::string single, doubled, bare; take(piece, &single, &doubled, &bare);) {
    format += WithoutConfEscapes(absl::StrCat(single, doubled, bare));
  }
  if (!rest.empty() && !rest.starts_with(';')) {
    return absl::InvalidArgumentError(absl::StrCat("--format: the log_format cannot be read from ", Quoted(rest)));
  }
  return format;
}

void AddVariable(std::string name, std::vector<Variable>& variables) {
  const Shape shape = ShapeOf(name);
  if (variables.empty() || !variables.back().after.empty() || shape == Shape::kPath) {
    variables.push_back({.name = std::move(name), .shape = shape});
    return;
  }
  // With nothing between them, the two can only be read as one.
  absl::StrAppend(&variables.back().name, "_", name);
  variables.back().shape = Shape::kText;
}

}  // namespace

absl::StatusOr<LogPattern> LogPattern::Compile(std::string_view pasted) {
  static const RE2 fixed_text(R"re(([^$]*))re");
  static const RE2 variable(R"re(\$(?:(\w+)|\{(\w+)\}))re");
  LogPattern pattern;
  pasted = absl::StripAsciiWhitespace(pasted);
  std::string format = WithoutConfEscapes(pasted);
  if (IsDirective(pasted)) {
    ASSIGN_OR_RETURN(format, JoinPieces(pasted, pattern.escaped));
  }
  std::string_view rest = absl::StripTrailingAsciiWhitespace(format);
  RE2::Consume(&rest, fixed_text, &pattern.before);
  for (std::string plain, braced; RE2::Consume(&rest, variable, &plain, &braced);) {
    AddVariable(plain + braced, pattern.variables);
    RE2::Consume(&rest, fixed_text, &pattern.variables.back().after);
  }
  if (!rest.empty()) return absl::InvalidArgumentError("--format: no variable's name follows the $ in " + Quoted(rest));
  if (pattern.variables.empty()) {
    return absl::InvalidArgumentError(
        absl::StrCat("--format ", Quoted(pasted),
                     ": expected combined, common, jsonl, csv, or a log_format with nginx's $variables. Put that in "
                     "single quotes, or the shell takes the variables out."));
  }
  return pattern;
}

}  // namespace oncelog::importer
