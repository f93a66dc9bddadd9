#include "catalog/pattern.h"

#include <re2/re2.h>

#include "absl/strings/str_cat.h"
#include "base/bytes.h"

namespace oncelog::catalog {
namespace {

// RFC 3339, with the lengths of the months and the leap years.
constexpr std::string_view kDatePattern =
    R"((\d{4}-((0[1-9]|1[0-2])-(0[1-9]|1\d|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31))"
    R"(|(\d\d(0[48]|[2468][048]|[13579][26])|([02468][048]|[13579][26])00)-02-29))";
constexpr std::string_view kTimePattern =
    R"(([01]\d|2[0-3]):[0-5]\d:([0-5]\d|60)(\.\d+)?([Zz]|[+-]([01]\d|2[0-3]):[0-5]\d))";
constexpr std::string_view kOctetPattern = R"((25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d))";

}  // namespace

absl::StatusOr<std::shared_ptr<const RE2>> CompilePattern(std::string_view pattern) {
  if (pattern.contains('\0')) return absl::InvalidArgumentError(R"(write a NUL in a pattern as \x00)");
  RE2::Options options(RE2::Quiet);
  options.set_max_mem(kMiB);
  options.set_never_capture(true);
  auto compiled = std::make_shared<const RE2>(pattern, options);
  if (!compiled->ok()) return absl::InvalidArgumentError("not a pattern in RE2's syntax: " + compiled->error());
  return compiled;
}

absl::StatusOr<std::string> PatternOfFormat(std::string_view format) {
  if (format == "date") return absl::StrCat("^", kDatePattern, "$");
  if (format == "time") return absl::StrCat("^", kTimePattern, "$");
  if (format == "date-time") return absl::StrCat("^", kDatePattern, "[Tt]", kTimePattern, "$");
  if (format == "uuid") return "^[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}$";
  if (format == "ipv4") return absl::StrCat("^", kOctetPattern, R"((\.)", kOctetPattern, "){3}$");
  return absl::InvalidArgumentError(absl::StrCat(
      "the format \"", format, "\" cannot be checked; use date-time, date, time, uuid, ipv4, or a pattern"));
}

}  // namespace oncelog::catalog
