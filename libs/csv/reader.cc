#include "csv/reader.h"

#include <utf8_validity.h>

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"

namespace oncelog::csv {
namespace {

constexpr std::size_t kRowLinesMax = 1000;
constexpr std::size_t kShownBytes = 200;
constexpr std::string_view kNotUtf8 = "it is not UTF-8; save the file as UTF-8";

bool AllEmpty(std::span<const std::string> cells) { return std::ranges::all_of(cells, &std::string::empty); }

}  // namespace

absl::StatusOr<const Row*> Reader::Next(Lines& lines) {
  if (header_.names.empty()) RETURN_IF_ERROR(FindHeader(lines));
  while (!header_.names.empty() && ReadRow(lines)) {
    if (!row_.problem.empty() || (!AllEmpty(row_.cells) && row_.cells != header_cells_)) return &row_;
  }
  return nullptr;
}

absl::Status Reader::FindHeader(Lines& lines) {
  while (const std::optional<Line> line = lines.Next()) {
    if (first_line_.empty()) first_line_ = line->text.substr(0, kShownBytes);
    if (line->number > kHeaderLineMax) return NoHeader();
    HeaderCells best = HeaderIn(line->text, expected_);
    const bool has_odd_quotes = std::ranges::count(line->text, '"') % 2 == 1;
    const bool closes_quote = std::exchange(in_title_quote_, in_title_quote_ != has_odd_quotes) && has_odd_quotes;
    if (best.cells.empty()) continue;
    if (closes_quote) {
      return absl::InvalidArgumentError(absl::StrCat("line ", line->number, ": a column's name has a line break"));
    }
    header_.separator = best.separator;
    header_.line = line->number;
    if (!utf8_range::IsStructurallyValid(line->text)) {
      return absl::InvalidArgumentError(absl::StrCat("line ", line->number, ": ", kNotUtf8));
    }
    return NameColumns(std::move(best.cells));
  }
  return lines.ended() && !first_line_.empty() ? NoHeader() : absl::OkStatus();
}

absl::Status Reader::NameColumns(std::vector<std::string> cells) {
  header_cells_ = cells;
  absl::flat_hash_set<std::string> seen;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    absl::StripAsciiWhitespace(&cells[i]);
    if (cells[i].empty()) {
      cells[i] = absl::StrCat("column_", i + 1);
    } else {
      header_.up_to_last_name = i + 1;
    }
    if (!seen.insert(cells[i]).second) {
      return absl::InvalidArgumentError(
          absl::StrCat("line ", header_.line, ": the header has the column \"", cells[i], "\" twice"));
    }
  }
  header_.names = std::move(cells);
  splitter_ = BlockSplitter(header_.separator, header_.names.size());
  return absl::OkStatus();
}

absl::Status Reader::NoHeader() const {
  const std::string wanted = "a column named " + absl::StrJoin(expected_, " or ");
  return absl::InvalidArgumentError(
      absl::StrCat("no header row has ", wanted, ", between commas, semicolons, tabs or bars; the file begins with: ",
                   absl::CHexEscape(first_line_), first_line_.contains('\0') ? "; save it as CSV in UTF-8" : ""));
}

bool Reader::Hold(const std::optional<Line>& line) {
  if (!line) return false;
  held_.push_back({.text = std::string(line->text), .line = *line});
  held_bytes_ += line->text.size();
  return true;
}

bool Reader::ReadRow(Lines& lines) {
  if (!held_.empty()) return ReadHeldRow(lines);
  const std::optional<Line> line = splitter_.Next(lines);
  if (!line || !splitter_.TakeCells(row_.cells)) return Hold(line) && ReadHeldRow(lines);
  row_.text = line->text;
  row_.line = line->number;
  row_.ended = line->ended;
  row_.problem = Fit();
  return true;
}

bool Reader::ReadHeldRow(Lines& lines) {
  std::size_t count = 1;
  if (held_.front().line.cut) {
    Join(1);
    row_.problem = absl::StrCat("it is longer than ", kLineBytesMax, " bytes");
  } else if (Join(1)) {
    row_.problem = Fit();
  } else {
    const std::optional<std::size_t> quoted = CountQuotedLines(lines);
    if (!quoted) return false;
    if (*quoted > 1 && Join(*quoted) && Fit().empty()) {
      count = *quoted;
      row_.problem.clear();
    } else {
      Join(1);
      row_.problem = "a quote is not closed, or a carriage return is outside quotes";
    }
  }
  Release(count);
  return true;
}

// How many lines the row has whose first line ends within quotes: 1 if it never ends, nothing if more must come.
std::optional<std::size_t> Reader::CountQuotedLines(Lines& lines) {
  for (; inside_quotes_ < kRowLinesMax && held_bytes_ <= kLineBytesMax; ++inside_quotes_) {
    const std::size_t next = inside_quotes_ + 1;
    if (next == held_.size() && !Hold(splitter_.Next(lines)))
      return lines.ended() ? std::optional<std::size_t>(1) : std::nullopt;
    const std::string& text = held_[next].text;
    if (!Split("\"" + text, header_.separator, row_.cells)) continue;
    // A quote that closes in the middle of a cell is a later row's own, which a stray one must not swallow.
    return text.starts_with(absl::StrReplaceAll(row_.cells.front(), {{"\"", "\"\""}}) + "\"") ? next + 1 : 1;
  }
  return 1;
}

// Makes the row of the first `count` held lines. False if they are no whole row.
bool Reader::Join(std::size_t count) {
  row_.text = held_.front().text;
  for (std::size_t i = 1; i < count; ++i) absl::StrAppend(&row_.text, "\n", held_[i].text);
  row_.line = held_.front().line.number;
  row_.ended = held_[count - 1].line.ended;
  return Split(row_.text, header_.separator, row_.cells);
}

void Reader::Release(std::size_t count) {
  inside_quotes_ -= std::min(inside_quotes_, count);
  for (; count > 0; --count) {
    held_bytes_ -= held_.front().text.size();
    held_.pop_front();
  }
}

// Gives the row one cell for each column, or returns its problem.
std::string Reader::Fit() {
  const std::span<const std::string> cells = row_.cells;
  const std::size_t columns = header_.names.size();
  if (!utf8_range::IsStructurallyValid(row_.text)) return std::string(kNotUtf8);
  const bool is_short = cells.size() < header_.up_to_last_name && !AllEmpty(cells);
  if (is_short || !AllEmpty(cells.subspan(std::min(columns, cells.size())))) {
    return absl::StrCat("it has ", cells.size(), cells.size() == 1 ? " cell" : " cells", ", and the header has ",
                        columns);
  }
  row_.cells.resize(columns);
  return {};
}

}  // namespace oncelog::csv
