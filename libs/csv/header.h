// Which line of a CSV file names its columns, and how names match.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace oncelog::csv {

constexpr std::uint64_t kHeaderLineMax = 100;

// Whether two column names are the same but for letter case, spaces, `_` and `-`.
bool SameName(std::string_view one, std::string_view other);

// By SameName; an exact match comes first.
std::optional<std::size_t> FindName(std::span<const std::string> names, std::string_view name);

struct Header {
  std::vector<std::string> names;  // As written, trimmed. A column without one is `column_<n>`, from 1.
  char separator = ',';
  std::uint64_t line = 0;
  std::size_t up_to_last_name = 0;  // How many columns; a separator at the end of each line adds one more.

  std::optional<std::size_t> Find(std::string_view name) const { return FindName(names, name); }
};

struct HeaderCells {
  std::vector<std::string> cells;  // Empty: the line is no header.
  char separator = ',';
};

// A header has one of the names in `expected`, when cut at commas, semicolons, tabs or bars.
HeaderCells HeaderIn(std::string_view line, std::span<const std::string> expected);

// How many lines of a whole file stand above its header, titles that have an expected name included.
std::uint64_t CountTitleLines(std::string_view file, std::span<const std::string> expected);

}  // namespace oncelog::csv
