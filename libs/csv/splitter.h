// From lines to cells, by Arrow's parser.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "csv/lines.h"

namespace oncelog::csv {

// False if `text` is not exactly one row, as when it ends within quotes. Cells without quotes are trimmed.
bool Split(std::string_view text, char separator, std::vector<std::string>& cells);

// Passes lines on, and splits a block of them in one call, since a call costs more than a row does. Arrow tells neither
// a row's line nor its text, so that helps only where each line of the block is one row with a cell for each column.
class BlockSplitter {
 public:
  BlockSplitter(char separator, std::size_t columns) : separator_(separator), columns_(columns) {}

  // As Lines::Next, but the text is valid until the next call.
  std::optional<Line> Next(Lines& lines);
  // Those of the last line, as Split would give them. False if they are not known.
  bool TakeCells(std::vector<std::string>& cells);

 private:
  void Fill(Lines& lines);
  bool SplitBlock();

  char separator_;
  std::size_t columns_;
  std::vector<Line> lines_;  // Their texts lie in `block_`.
  std::string block_;
  std::vector<std::vector<std::string>> rows_;
  bool is_split_ = false;
  std::size_t next_ = 0;
};

}  // namespace oncelog::csv
