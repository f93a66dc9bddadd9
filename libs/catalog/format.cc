#include "catalog/format.h"

#include <map>
#include <ranges>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace oncelog::catalog {
namespace {

// RFC 3339, with the lengths of the months and the leap years.
constexpr std::string_view kDatePattern =
    R"((\d{4}-((0[1-9]|1[0-2])-(0[1-9]|1\d|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31))"
    R"(|(\d\d(0[48]|[2468][048]|[13579][26])|([02468][048]|[13579][26])00)-02-29))";
constexpr std::string_view kTimePattern =
    R"(([01]\d|2[0-3]):[0-5]\d:([0-5]\d|60)(\.\d+)?([Zz]|[+-]([01]\d|2[0-3]):[0-5]\d))";

// ISO 8601 as programs write it: RFC 3339's grammar would refuse PT1H5S and PT0.5S.
std::string DurationPattern() {
  constexpr std::string_view kSeconds = R"((\d+(\.\d+)?S))";
  const std::string time = absl::StrCat(R"((T(\d+H(\d+M)?)", kSeconds, R"(?|\d+M)", kSeconds, "?|", kSeconds, "))");
  return absl::StrCat(R"(P(\d+W|(\d+Y(\d+M)?(\d+D)?|\d+M(\d+D)?|\d+D))", time, "?|", time, ")");
}

std::string Ipv4Pattern() {
  constexpr std::string_view kOctet = R"((25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d))";
  return absl::StrCat(kOctet, R"((\.)", kOctet, "){3}");
}

// RFC 3986: one alternative for each number of groups after the `::`.
std::string Ipv6Pattern() {
  constexpr std::string_view kGroup = "[[:xdigit:]]{1,4}";
  const auto groups = [&](std::string_view count) { return absl::StrCat("(", kGroup, ":){", count, "}"); };
  const auto gap_after = [&](int most) {
    return absl::StrCat("(", groups(absl::StrCat("0,", most - 1)), kGroup, ")?::");
  };
  std::string heads = absl::StrCat(groups("6"), "|::", groups("5"));
  for (int most = 1; most <= 5; ++most) absl::StrAppend(&heads, "|", gap_after(most), groups(absl::StrCat(5 - most)));
  return absl::StrCat("((", heads, ")(", groups("1"), kGroup, "|", Ipv4Pattern(), ")|", gap_after(6), kGroup, "|",
                      gap_after(7), ")");
}

std::string HostPattern() {
  constexpr std::string_view kLabel = "[[:alnum:]]([[:alnum:]-]{0,61}[[:alnum:]])?";
  return absl::StrCat(kLabel, R"((\.)", kLabel, ")*");
}

// RFC 5321's mailbox. Here and in a URI, any hexadecimal text passes for an IPv6 address, which keeps them small.
std::string EmailPattern() {
  constexpr std::string_view kAtom = "[[:alnum:]!#$%&'*+/=?^_`{|}~-]+";
  constexpr std::string_view kQuoted = R"("([ !#-\[\]-~]|\\[ -~])*")";
  return absl::StrCat("(", kAtom, R"((\.)", kAtom, ")*|", kQuoted, ")@(", HostPattern(), R"(|\[()", Ipv4Pattern(),
                      R"(|IPv6:[[:xdigit:]:.]+)\]))");
}

enum class Reference : std::uint8_t { kAbsolute, kAny };

// RFC 3986, where `letters` may stand unescaped too.
std::string UriPattern(Reference kind, std::string_view letters = "") {
  const auto one_of = [letters](std::string_view more) {
    return absl::StrCat("([[:alnum:]", letters, more, "._~!$&'()*+,;=-]|%[[:xdigit:]]{2})");
  };
  const std::string segments = absl::StrCat("(/", one_of(":@/"), "*)?");
  const std::string with_host =
      absl::StrCat("//(", one_of(":"), R"(*@)?(\[[[:xdigit:]:.]+\]|)", one_of(""), R"(*)(:\d*)?)", segments);
  const auto place = [&](std::string_view in_first_segment) {
    return absl::StrCat("(", with_host, "|/(", one_of(":@"), "+", segments, ")?|", one_of(in_first_segment), "+",
                        segments, ")?");
  };
  const std::string rest = one_of(":@/?") + "*";
  return absl::StrCat("([[:alpha:]][[:alnum:]+.-]*:", place(":@"), kind == Reference::kAny ? "|" + place("@") : "",
                      R"()(\?)", rest, ")?(#", rest, ")?");
}

}  // namespace

absl::StatusOr<std::string> PatternOfFormat(std::string_view format) {
  constexpr std::string_view kBeyondAscii = R"(\x{a0}-\x{10ffff})";
  static const std::map<std::string_view, std::string> kFormats = {
      {"date", std::string(kDatePattern)},
      {"date-time", absl::StrCat(kDatePattern, "[Tt]", kTimePattern)},
      {"duration", DurationPattern()},
      {"email", EmailPattern()},
      {"hostname", HostPattern()},
      {"ipv4", Ipv4Pattern()},
      {"ipv6", Ipv6Pattern()},
      {"iri", UriPattern(Reference::kAbsolute, kBeyondAscii)},
      {"iri-reference", UriPattern(Reference::kAny, kBeyondAscii)},
      {"time", std::string(kTimePattern)},
      {"uri", UriPattern(Reference::kAbsolute)},
      {"uri-reference", UriPattern(Reference::kAny)},
      {"uuid", "[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}"},
  };
  if (const auto found = kFormats.find(format); found != kFormats.end()) return absl::StrCat("^", found->second, "$");
  return absl::InvalidArgumentError(absl::StrCat("the format \"", format, "\" cannot be checked; use a pattern, or ",
                                                 absl::StrJoin(kFormats | std::views::keys, ", ")));
}

}  // namespace oncelog::catalog
