#include "csv/header.h"

#include <algorithm>
#include <ranges>

#include "absl/strings/ascii.h"
#include "csv/lines.h"
#include "csv/splitter.h"

namespace oncelog::csv {

bool SameName(std::string_view one, std::string_view other) {
  const auto letters = std::views::filter([](char c) { return c != ' ' && c != '_' && c != '-'; }) |
                       std::views::transform([](char c) { return absl::ascii_tolower(c); });
  return std::ranges::equal(one | letters, other | letters);
}

std::optional<std::size_t> FindName(std::span<const std::string> names, std::string_view name) {
  auto found = std::ranges::find(names, name);
  if (found == names.end()) found = std::ranges::find_if(names, [&](const auto& own) { return SameName(own, name); });
  return found == names.end() ? std::nullopt : std::optional<std::size_t>(found - names.begin());
}

HeaderCells HeaderIn(std::string_view line, std::span<const std::string> expected) {
  HeaderCells best;
  std::vector<std::string> cells;
  for (const char separator : std::string_view(",;\t|")) {
    if (Split(line, separator, cells) && cells.size() > best.cells.size() &&
        std::ranges::find_first_of(cells, expected, SameName) != cells.end()) {
      best = {.cells = cells, .separator = separator};
    }
  }
  return best;
}

// A row may hold a column's name as a value, so it displaces only what has a single cell, or is set off by empty rows.
std::uint64_t CountTitleLines(std::string_view file, std::span<const std::string> expected) {
  Lines lines;
  lines.Append(file.substr(0, kMiB));
  lines.End();
  std::uint64_t header_line = 0;
  std::ptrdiff_t header_names = 0;
  std::uint64_t filled_line = 0;
  for (auto line = lines.Next(); line && line->number <= kHeaderLineMax; line = lines.Next()) {
    if (line->text.find_first_not_of(",;\t| ") == std::string_view::npos) continue;
    const std::ptrdiff_t names = std::ranges::count(HeaderIn(line->text, expected).cells, false, &std::string::empty);
    const bool is_set_off = filled_line == header_line && line->number > header_line + 1;
    if (names > 0 &&
        (header_line == 0 || (names > 1 && (header_names == 1 || (is_set_off && names >= header_names))))) {
      header_line = line->number;
      header_names = names;
    }
    filled_line = line->number;
  }
  return std::max<std::uint64_t>(header_line, 1) - 1;
}

}  // namespace oncelog::csv
