#include "csv/splitter.h"

#include <arrow/csv/options.h>
#include <arrow/csv/parser.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"

namespace oncelog::csv {
namespace {

constexpr std::size_t kBlockCells = 512;
constexpr std::size_t kBlockBytes = 32 * kKiB;

// `columns` is -1 for any number.
arrow::csv::BlockParser ParserFor(char separator, int columns, int rows) {
  arrow::csv::ParseOptions options;
  options.delimiter = separator;
  options.newlines_in_values = true;
  options.ignore_empty_lines = false;
  return arrow::csv::BlockParser(options, columns, /*first_row=*/-1, rows);
}

bool ParseAll(arrow::csv::BlockParser& parser, std::string_view text) {
  std::uint32_t parsed = 0;
  return parser.Parse(text, &parsed).ok() && parsed == text.size();
}

// A visitor that puts each cell into the string that `next` gives.
auto Into(auto next) {
  return [next](const std::uint8_t* data, std::uint32_t size, bool quoted) mutable {
    const std::string_view cell(reinterpret_cast<const char*>(data), size);
    next() = quoted ? cell : absl::StripAsciiWhitespace(cell);
    return arrow::Status::OK();
  };
}

}  // namespace

bool Split(std::string_view text, char separator, std::vector<std::string>& cells) {
  arrow::csv::BlockParser parser = ParserFor(separator, /*columns=*/-1, /*rows=*/1);
  if (!ParseAll(parser, absl::StrCat(text, "\n"))) return false;
  cells.resize(parser.num_cols());
  return parser.VisitLastRow(Into([cell = cells.begin()] mutable -> std::string& { return *cell++; })).ok();
}

std::optional<Line> BlockSplitter::Next(Lines& lines) {
  if (next_ == lines_.size()) Fill(lines);
  return lines_.empty() ? std::nullopt : std::optional(lines_[next_++]);
}

bool BlockSplitter::TakeCells(std::vector<std::string>& cells) {
  if (is_split_) cells.swap(rows_[next_ - 1]);
  return is_split_;
}

void BlockSplitter::Fill(Lines& lines) {
  lines_.clear();
  block_.clear();
  next_ = 0;
  while (lines_.size() * columns_ < kBlockCells && block_.size() < kBlockBytes) {
    const std::optional<Line> line = lines.Next();
    if (!line) break;
    lines_.push_back(*line);
    block_.append(line->text).push_back('\n');
  }
  std::string_view rest = block_;
  for (Line& line : lines_) {
    line.text = rest.substr(0, line.text.size());
    rest.remove_prefix(line.text.size() + 1);
  }
  // A large block may end with a line that was cut. Without CR, as many rows as lines means a row on each.
  is_split_ = !lines_.empty() && block_.size() < 2 * kBlockBytes && !block_.contains('\r') && SplitBlock();
}

bool BlockSplitter::SplitBlock() {
  const auto count = static_cast<int>(lines_.size());
  arrow::csv::BlockParser parser = ParserFor(separator_, static_cast<int>(columns_), count);
  if (!ParseAll(parser, block_) || parser.num_rows() != count) return false;
  rows_.resize(std::max(rows_.size(), lines_.size()));
  for (std::vector<std::string>& row : rows_) row.resize(columns_);
  for (int column = 0; column < parser.num_cols(); ++column) {
    const auto next = [row = rows_.begin(), column] mutable -> std::string& { return (*row++)[column]; };
    if (!parser.VisitColumn(column, Into(next)).ok()) return false;
  }
  return true;
}

}  // namespace oncelog::csv
