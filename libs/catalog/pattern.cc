#include "catalog/pattern.h"

#include <re2/re2.h>

#include "absl/strings/str_cat.h"
#include "base/bytes.h"

namespace oncelog::catalog {
namespace {

constexpr int kPatternsMax = 500;
constexpr std::size_t kPatternBytesMax = 32 * kKiB;
constexpr int kPatternInstructionsMax = 500'000;

// Schemas write a character as \u4e00, and RE2 as \x{4e00}. Surrogates stay, and so are refused.
std::string WithRe2Escapes(std::string_view pattern) {
  static const RE2 kEscape(R"(\\u((?i:[0-9a-ce-f][0-9a-f]|d[0-7])[[:xdigit:]]{2}))");
  std::string rewritten;
  while (!pattern.empty()) {
    if (std::string_view digits; RE2::Consume(&pattern, kEscape, &digits)) {
      absl::StrAppend(&rewritten, "\\x{", digits, "}");
      continue;
    }
    const std::string_view next = pattern.substr(0, pattern.front() == '\\' ? 2 : 1);
    rewritten += next;
    pattern.remove_prefix(next.size());
  }
  return rewritten;
}

}  // namespace

absl::StatusOr<std::shared_ptr<const RE2>> CompilePattern(std::string_view pattern) {
  if (pattern.contains('\0')) return absl::InvalidArgumentError(R"(write a NUL in a pattern as \x00)");
  RE2::Options options(RE2::Quiet);
  options.set_max_mem(kMiB);
  options.set_never_capture(true);
  auto compiled = std::make_shared<const RE2>(WithRe2Escapes(pattern), options);
  if (!compiled->ok()) return absl::InvalidArgumentError("not a pattern in RE2's syntax: " + compiled->error());
  return compiled;
}

absl::Status PatternTally::Add(std::string_view pattern) {
  RETURN_IF_ERROR(Count());
  bytes_ += pattern.size();
  if (bytes_ <= kPatternBytesMax) {
    ASSIGN_OR_RETURN(const auto compiled, CompilePattern(pattern));
    instructions_ += compiled->ProgramSize();
    if (instructions_ <= kPatternInstructionsMax) return absl::OkStatus();
  }
  return absl::InvalidArgumentError("the schema's patterns are too large together");
}

absl::Status PatternTally::Count() {
  if (++patterns_ <= kPatternsMax) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat("more than ", kPatternsMax, " patterns and formats"));
}

}  // namespace oncelog::catalog
