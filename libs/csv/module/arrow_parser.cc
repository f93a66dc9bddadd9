#include <arrow/csv/options.h>
#include <arrow/csv/parser.h>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "csv/arrow_module.h"

namespace oncelog::csv {
namespace {

// Arrow takes quotes after a space, as in `7, "A"`, for text.
void Unquote(std::string& cell) {
  if (cell.size() < 2 || cell.front() != '"' || cell.back() != '"') return;
  const std::string_view inside = std::string_view(cell).substr(1, cell.size() - 2);
  if (absl::StrReplaceAll(inside, {{R"("")", ""}}).contains('"')) return;
  cell = absl::StrReplaceAll(inside, {{R"("")", R"(")"}});
}

bool SplitRows(std::string_view text, char separator, std::span<std::vector<std::string>> rows) {
  arrow::csv::ParseOptions options;
  options.delimiter = separator;
  options.newlines_in_values = true;
  options.ignore_empty_lines = false;
  const auto count = static_cast<int>(rows.size());
  arrow::csv::BlockParser parser(options, /*num_cols=*/-1, /*first_row=*/-1, count);
  std::uint32_t parsed = 0;
  if (!parser.Parse(text, &parsed).ok() || parsed != text.size() || parser.num_rows() != count) return false;

  for (std::vector<std::string>& row : rows) row.resize(parser.num_cols());
  for (int column = 0; column < parser.num_cols(); ++column) {
    const auto keep = [row = rows.begin(), column](const std::uint8_t* data, std::uint32_t size, bool quoted) mutable {
      const std::string_view cell(reinterpret_cast<const char*>(data), size);
      std::string& kept = (*row++)[column] = quoted ? cell : absl::StripAsciiWhitespace(cell);
      if (!quoted) Unquote(kept);
      return arrow::Status::OK();
    };
    if (!parser.VisitColumn(column, auto(keep)).ok()) return false;
  }
  return true;
}

}  // namespace

extern "C" const ArrowModule oncelog_csv = {.split = SplitRows};

}  // namespace oncelog::csv
