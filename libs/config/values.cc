#include "config/values.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <ranges>
#include <span>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "absl/time/time.h"

namespace oncelog::config {
namespace {

struct Unit {
  std::string_view spellings;  // The first is the one that is printed.
  std::uint64_t factor;
};

constexpr auto kTimeUnits = std::to_array<Unit>({
    {"us µs", 1},
    {"ms msec millisecond milliseconds", 1'000},
    {"s sec secs second seconds", 1'000'000},
    {"m min mins minute minutes", 60'000'000},
    {"h hr hrs hour hours", 3'600'000'000},
    {"w week weeks", 604'800'000'000},  // Before days, so that it is read but never printed.
    {"d day days", 86'400'000'000},
});

constexpr auto kSizeUnits = std::to_array<Unit>({
    {"B byte bytes", 1},
    {"kB k", 1'000},
    {"MB M", 1'000'000},
    {"GB G", 1'000'000'000},
    {"TB T", 1'000'000'000'000},
    {"KiB Ki", kKiB},
    {"MiB Mi", kMiB},
    {"GiB Gi", kGiB},
    {"TiB Ti", 1024 * kGiB},
});

std::optional<double> FactorOf(std::string_view word, std::span<const Unit> units) {
  for (const Unit& unit : units) {
    for (const std::string_view spelling : absl::StrSplit(unit.spellings, ' ')) {
      if (absl::EqualsIgnoreCase(spelling, word)) return static_cast<double>(unit.factor);
    }
  }
  return std::nullopt;
}

// Takes a number and the word after it from the front of `text`.
bool TakeAmount(std::string_view& text, double& amount, std::string_view& word) {
  if (text.empty() || !absl::ascii_isdigit(text.front())) return false;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), amount, std::chars_format::fixed);
  if (error != std::errc()) return false;
  text = absl::StripLeadingAsciiWhitespace(std::string_view(end, text.end()));
  word = text.substr(0, text.find_first_of("0123456789 "));
  text = absl::StripLeadingAsciiWhitespace(text.substr(word.size()));
  return true;
}

std::optional<double> ParseMicros(std::string_view text) {
  double total = 0;
  do {
    double amount = 0;
    std::string_view word;
    // A capital M may mean months.
    if (!TakeAmount(text, amount, word) || word == "M") return std::nullopt;
    const std::optional<double> factor = FactorOf(word, kTimeUnits);
    if (!factor) return std::nullopt;
    total += amount * *factor;
  } while (!text.empty());
  return total;
}

std::optional<double> ParseBytes(std::string_view text) {
  double amount = 0;
  std::string_view word;
  if (!TakeAmount(text, amount, word) || !text.empty()) return std::nullopt;
  const std::optional<double> factor = word.empty() ? 1 : FactorOf(word, kSizeUnits);
  if (!factor || (*factor == 1 && amount != std::floor(amount))) return std::nullopt;
  return amount * *factor;
}

std::string WithoutGrouping(std::string_view text) {
  return absl::StrReplaceAll(absl::StripAsciiWhitespace(text), {{"_", ""}});
}

std::string Format(std::uint64_t value, std::span<const Unit> units) {
  const Unit& unit = *std::ranges::find_if(std::views::reverse(units),
                                           [value](const Unit& candidate) { return value % candidate.factor == 0; });
  return absl::StrCat(value / unit.factor, unit.spellings.substr(0, unit.spellings.find(' ')));
}

absl::StatusOr<std::string> LookUp(std::string_view reference, const Environment& environment) {
  const std::size_t mark = reference.find(":-");
  const std::string name(reference.substr(0, mark));
  const bool plain = std::ranges::all_of(name, [](char c) { return absl::ascii_isalnum(c) || c == '_'; });
  if (name.empty() || !plain || reference.contains("${")) {
    return absl::InvalidArgumentError("write a variable as ${NAME} or ${NAME:-default}, and a literal ${ as $${");
  }
  const std::optional<std::string> value = environment(name);
  if (mark != std::string_view::npos && value.value_or("").empty()) return std::string(reference.substr(mark + 2));
  if (value) return *value;
  return absl::InvalidArgumentError(
      absl::StrCat("the environment variable ", name, " is not set; set it, or write ${", name, ":-default}"));
}

}  // namespace

std::optional<std::string> ProcessEnvironment(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  return value == nullptr ? std::nullopt : std::optional<std::string>(value);
}

absl::StatusOr<std::string> Substitute(std::string_view text, const Environment& environment) {
  std::string result;
  while (!text.empty()) {
    if (absl::ConsumePrefix(&text, "$${")) {
      result += "${";
    } else if (absl::ConsumePrefix(&text, "${")) {
      const std::size_t end = text.find('}');
      ASSIGN_OR_RETURN(const std::string value,
                       LookUp(end == std::string_view::npos ? "" : text.substr(0, end), environment));
      result += value;
      text.remove_prefix(end + 1);
    } else {
      result += text.front();
      text.remove_prefix(1);
    }
  }
  return result;
}

absl::StatusOr<bool> ParseFlag(std::string_view text) {
  bool flag = false;
  if (absl::SimpleAtob(text, &flag)) return flag;
  if (absl::EqualsIgnoreCase(text, "on")) return true;
  if (absl::EqualsIgnoreCase(text, "off")) return false;
  return absl::InvalidArgumentError("true or false");
}

absl::StatusOr<int> ParseNumber(std::string_view text, int min, int max) {
  int number = 0;
  if (absl::SimpleAtoi(WithoutGrouping(text), &number) && number >= min && number <= max) return number;
  return absl::InvalidArgumentError(absl::StrCat("a whole number from ", min, " to ", max));
}

absl::StatusOr<Duration> ParseDuration(std::string_view text, Duration min, Duration max) {
  const std::optional<double> micros = ParseMicros(WithoutGrouping(text));
  if (micros && *micros >= static_cast<double>(min.count()) && *micros <= static_cast<double>(max.count())) {
    return Duration(std::llround(*micros));
  }
  return absl::InvalidArgumentError(absl::StrCat("a duration from ", FormatDuration(min), " to ", FormatDuration(max),
                                                 ", with a unit: ms, s, m, h, d or w"));
}

absl::StatusOr<std::uint64_t> ParseSize(std::string_view text, std::uint64_t min, std::uint64_t max) {
  const std::optional<double> bytes = ParseBytes(WithoutGrouping(text));
  if (bytes && *bytes >= static_cast<double>(min) && *bytes <= static_cast<double>(max)) return std::llround(*bytes);
  return absl::InvalidArgumentError(absl::StrCat("a size from ", FormatSize(min), " to ", FormatSize(max),
                                                 ", in bytes or with a unit such as KiB, MiB, GiB, MB or GB"));
}

absl::StatusOr<Start> ParseStart(std::string_view text) {
  if (absl::EqualsIgnoreCase(text, "earliest")) return Start{.kind = Start::Kind::kEarliest};
  if (absl::EqualsIgnoreCase(text, "latest")) return Start{.kind = Start::Kind::kLatest};
  const std::string spelled = absl::StrReplaceAll(text, {{"T", " "}, {"t", " "}});
  for (const char* format :
       {"%Y-%m-%d", "%Y-%m-%d %H:%M:%E*S %Ez", "%Y-%m-%d %H:%M:%E*S", "%Y-%m-%d %H:%M %Ez", "%Y-%m-%d %H:%M"}) {
    absl::Time time;
    if (absl::ParseTime(format, spelled, &time, nullptr) && time >= absl::UnixEpoch() &&
        absl::ToCivilYear(time, absl::UTCTimeZone()).year() <= 9999) {
      return Start{.kind = Start::Kind::kTime, .time = FromMicros(absl::ToUnixMicros(time))};
    }
  }
  return absl::InvalidArgumentError(
      "earliest, latest, a date such as 2027-01-31 or a time such as 2027-01-31T08:00:00Z");
}

std::string FormatDuration(Duration duration) { return Format(duration.count(), kTimeUnits); }

std::string FormatSize(std::uint64_t bytes) { return Format(bytes, kSizeUnits); }

}  // namespace oncelog::config
