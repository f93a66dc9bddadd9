// CSV as people and spreadsheets save it. The rules: docs/import.md.
#pragma once

#include <deque>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "csv/header.h"
#include "csv/lines.h"
#include "csv/splitter.h"

namespace oncelog::csv {

struct Row {
  std::vector<std::string>
      cells;               // Unless there is a problem: valid UTF-8, one for each column, trimmed if not quoted.
  std::string text;        // As written.
  std::uint64_t line = 0;  // Where it begins.
  bool ended = true;       // False for a last row that has no line ending.
  std::string problem;     // A phrase such as "it has 3 cells, and the header has 4". Empty: none.
};

// Reads rows as their lines arrive. Skips title rows, empty rows and repeats of the header. A broken row harms no
// other.
class Reader {
 public:
  // The header is the first line in which HeaderIn finds one.
  explicit Reader(std::vector<std::string> expected) : expected_(std::move(expected)) {}

  // Null if `lines` has no more for now. Valid until the next call.
  //   InvalidArgument: there is no header, or it has a name twice.
  absl::StatusOr<const Row*> Next(Lines& lines);
  // Without names until it has been found.
  const Header& header() const { return header_; }

 private:
  struct HeldLine {
    std::string text;
    Line line;  // Its text is not valid.
  };

  absl::Status FindHeader(Lines& lines);
  absl::Status NameColumns(std::vector<std::string> cells);
  absl::Status NoHeader() const;
  bool Hold(const std::optional<Line>& line);
  bool ReadRow(Lines& lines);
  bool ReadHeldRow(Lines& lines);
  std::optional<std::size_t> CountQuotedLines(Lines& lines);
  bool Join(std::size_t count);
  void Release(std::size_t count);
  std::string Fit();

  std::vector<std::string> expected_;
  Header header_;
  std::vector<std::string> header_cells_;
  bool in_title_quote_ = false;
  std::string first_line_;
  BlockSplitter splitter_{header_.separator, 1};  // Made anew with the header.
  std::deque<HeldLine> held_;
  std::size_t inside_quotes_ = 0;  // So many held lines after the first would not end a row that is within quotes.
  std::size_t held_bytes_ = 0;
  Row row_;
};

}  // namespace oncelog::csv
