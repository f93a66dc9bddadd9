#include "importer/time_reader.h"

#include <algorithm>
#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "tracking/event_time.h"

namespace oncelog::importer {
namespace {

constexpr std::size_t kDateBytes = 10;
constexpr std::size_t kMicrosDigits = 16;
constexpr auto kMonths = std::to_array<std::string_view>(
    {"Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"});

std::optional<WallTime> ReadIso(std::string_view text) {
  return tracking::ParseTime(text).transform([](const tracking::ClientTime& parsed) { return parsed.time; });
}

// Put into ISO order, since strptime would cost as much as all the rest of a line.
std::optional<WallTime> ReadLogTime(std::string_view text) {
  const auto month = std::ranges::find(kMonths, text.substr(3, 3)) - kMonths.begin() + 1;
  std::array<char, 25> iso{};
  iso[4] = iso[7] = '-';
  iso[5] = static_cast<char>('0' + (month / 10));
  iso[6] = static_cast<char>('0' + (month % 10));
  iso[10] = 'T';
  text.copy(iso.data(), 4, 7);
  text.copy(&iso[8], 2, 0);
  text.copy(&iso[11], 14, 12);
  return ReadIso(std::string_view(iso));
}

// Since 1970, in the unit that the number of digits shows.
std::optional<WallTime> ReadEpoch(std::string_view text) {
  const std::string_view whole = text.substr(0, text.find('.'));
  std::string digits = absl::StrCat(whole.size() == 9 ? "0" : "", whole);
  if (!std::ranges::contains(std::array<std::size_t, 4>{10, 13, 16, 19}, digits.size())) return std::nullopt;
  digits += text.substr(std::min(whole.size() + 1, text.size()));
  if (!std::ranges::all_of(digits, absl::ascii_isdigit)) return std::nullopt;
  digits.resize(kMicrosDigits, '0');
  std::int64_t micros = 0;
  return absl::SimpleAtoi(digits, &micros) ? std::optional(FromMicros(micros)) : std::nullopt;
}

}  // namespace

absl::StatusOr<TimeReader> TimeReader::Make(std::string format, const std::string& zone) {
  TimeReader reader;
  reader.format_ = std::move(format);
  if (!absl::LoadTimeZone(zone, &reader.zone_)) {
    return absl::InvalidArgumentError(absl::StrCat("--time-zone: ", zone, " is no zone such as Europe/Berlin"));
  }
  return reader;
}

std::optional<WallTime> TimeReader::Read(std::string_view text) const {
  if (!format_.empty()) return ReadNamedFormat(text);
  if (text.size() == kLogTimeBytes && text[2] == '/' && text[6] == '/' && text[11] == ':') return ReadLogTime(text);
  if (text.size() > 4 && text[4] == '-') return ReadYearFirst(text);
  if (text.size() > 4 && text[4] == '/') {
    std::string dashed(text);
    std::ranges::replace(dashed, '/', '-');
    return ReadYearFirst(dashed);
  }
  return ReadEpoch(text);
}

std::optional<WallTime> TimeReader::ReadNamedFormat(std::string_view text) const {
  absl::Time time;
  if (!absl::ParseTime(format_, text, zone_, &time, nullptr)) return std::nullopt;
  // %Y takes "27" as it stands.
  const absl::civil_year_t year = absl::ToCivilYear(time, absl::UTCTimeZone()).year();
  return year >= 100 && year <= 9999 ? std::optional(FromMicros(absl::ToUnixMicros(time))) : std::nullopt;
}

std::optional<WallTime> TimeReader::ReadYearFirst(std::string_view text) const {
  const std::optional<WallTime> time = ReadIso(text);
  if (!time || zone_ == absl::UTCTimeZone()) return time;
  const bool lacks_offset = text.size() <= kDateBytes || ReadIso(absl::StrCat(text, "Z"));
  if (!lacks_offset) return time;
  const auto second = std::chrono::floor<std::chrono::seconds>(*time);
  const absl::CivilSecond civil = absl::CivilSecond() + second.time_since_epoch().count();
  return FromMicros(absl::ToUnixMicros(absl::FromCivil(civil, zone_))) + (*time - second);
}

}  // namespace oncelog::importer
