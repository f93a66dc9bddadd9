#include "csv/splitter.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "base/module.h"
#include "csv/arrow_module.h"

namespace oncelog::csv {
namespace {

constexpr std::size_t kBlockCells = 512;
constexpr std::size_t kBlockBytes = 32 * kKiB;

}  // namespace

bool Split(std::string_view text, char separator, std::vector<std::string>& cells) {
  return Module<ArrowModule>().split(absl::StrCat(text, "\n"), separator, {&cells, 1});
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
  rows_.resize(std::max(rows_.size(), lines_.size()));
  return Module<ArrowModule>().split(block_, separator_, std::span(rows_).first(lines_.size())) &&
         rows_.front().size() == columns_;
}

}  // namespace oncelog::csv
