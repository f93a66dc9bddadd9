#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "absl/time/time.h"
#include "base/clock.h"
#include "base/status.h"

namespace oncelog::importer {

// The length of `17/May/2015:10:05:03 +0000`.
constexpr std::size_t kLogTimeBytes = 26;

// Reads the spellings of a time that can mean only one thing, or the one that the user names.
class TimeReader {
 public:
  // `format` is as for strptime, or empty. `zone` is for times without an offset.
  static absl::StatusOr<TimeReader> Make(std::string format, const std::string& zone);

  // In years 0 to 9999.
  std::optional<WallTime> Read(std::string_view text) const;
  // Whether the user has named neither a format nor a zone.
  bool is_default() const { return format_.empty() && zone_ == absl::UTCTimeZone(); }

 private:
  std::optional<WallTime> ReadNamedFormat(std::string_view text) const;
  std::optional<WallTime> ReadYearFirst(std::string_view text) const;

  std::string format_;
  absl::TimeZone zone_;
};

}  // namespace oncelog::importer
