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

// A row may hold a column's name as a value. So a line displaces only one of a single cell, or one that empty rows
// set off and that has fewer names or spells the expected one less exactly.
std::uint64_t CountTitleLines(std::string_view file, std::span<const std::string> expected) {
  Lines lines;
  lines.Append(file.substr(0, kMiB));
  lines.End();
  std::uint64_t header_line = 0;
  std::pair<std::ptrdiff_t, bool> header_rank;
  std::uint64_t filled_line = 0;
  for (auto line = lines.Next(); line && line->number <= kHeaderLineMax; line = lines.Next()) {
    if (line->text.find_first_not_of(",;\t| ") == std::string_view::npos) continue;
    const std::vector<std::string> cells = HeaderIn(line->text, expected).cells;
    const std::ptrdiff_t names = std::ranges::count(cells, false, &std::string::empty);
    const std::pair rank(names, std::ranges::find_first_of(cells, expected) != cells.end());
    const bool is_set_off = filled_line == header_line && line->number > header_line + 1;
    if (rank > header_rank && (header_rank.first <= 1 || is_set_off)) {
      header_line = line->number;
      header_rank = rank;
    }
    filled_line = line->number;
  }
  return std::max<std::uint64_t>(header_line, 1) - 1;
}

}  // namespace oncelog::csv
