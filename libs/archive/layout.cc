#include "archive/layout.h"

#include <algorithm>
#include <format>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

namespace oncelog::archive {
namespace {

constexpr int kClockChangeHoursMax = 2;

absl::CivilHour HourAt(absl::Time time, const absl::TimeZone& zone) {
  return std::clamp(absl::ToCivilHour(time, zone), absl::CivilHour(1, 1, 1, 0), absl::CivilHour(9999, 12, 31, 23));
}

std::string HourName(absl::CivilHour hour) { return std::format("hour={:02}", hour.hour()); }

}  // namespace

absl::StatusOr<absl::TimeZone> LoadZone(const std::string& name) {
  if (absl::TimeZone zone; absl::LoadTimeZone(name, &zone)) return zone;
  return absl::FailedPreconditionError(absl::StrCat("this machine's tzdata lacks the time zone ", name));
}

absl::CivilHour HourOf(WallTime time, const absl::TimeZone& zone) {
  return HourAt(absl::FromUnixMicros(ToMicros(time)), zone);
}

std::string FolderOfDay(absl::CivilDay day) {
  return std::format("date={:04}-{:02}-{:02}", day.year(), day.month(), day.day());
}

std::string FolderOf(absl::CivilHour hour) {
  return absl::StrCat(FolderOfDay(absl::CivilDay(hour)), "/", HourName(hour));
}

absl::StatusOr<std::vector<absl::CivilDay>> ListDays(Store& store) {
  ASSIGN_OR_RETURN(const std::vector<std::string> names, store.List(""));
  std::vector<absl::CivilDay> days;
  for (const std::string& name : names) {
    absl::CivilDay day;
    if (absl::ParseCivilTime(absl::StripPrefix(name, "date="), &day) && FolderOfDay(day) == name) days.push_back(day);
  }
  std::ranges::sort(days);
  return days;
}

absl::Status ForEachPartition(Store& store, const absl::TimeZone& zone, WallTime from, WallTime to,
                              const std::function<absl::Status(const std::string& folder)>& visit) {
  const absl::Time begin = absl::FromUnixMicros(ToMicros(from));
  const absl::Time end = absl::FromUnixMicros(ToMicros(to)) - absl::Microseconds(1);
  // Where the clocks are set back, a later time can have an earlier hour.
  const absl::Duration change = absl::Hours(kClockChangeHoursMax);
  const absl::CivilHour first = std::min(HourAt(begin, zone), HourAt(begin + change, zone) - kClockChangeHoursMax);
  const absl::CivilHour last = std::max(HourAt(end, zone), HourAt(end - change, zone) + kClockChangeHoursMax);

  ASSIGN_OR_RETURN(const std::vector<absl::CivilDay> days, ListDays(store));
  for (const absl::CivilDay day : days) {
    if (day < absl::CivilDay(first) || day > last) continue;
    ASSIGN_OR_RETURN(const std::vector<std::string> hours, store.List(FolderOfDay(day)));
    for (auto hour = std::max<absl::CivilHour>(day, first); hour < day + 1 && hour <= last; ++hour) {
      if (std::ranges::contains(hours, HourName(hour))) RETURN_IF_ERROR(visit(FolderOf(hour)));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<std::string>> ListDataFiles(Store& store, const std::string& folder) {
  ASSIGN_OR_RETURN(std::vector<std::string> names, store.List(folder));
  std::erase_if(names, [](const std::string& name) { return !name.ends_with(".parquet") || name.starts_with('.'); });
  std::ranges::sort(names);
  return names;
}

}  // namespace oncelog::archive
