#include "importer/decoder.h"

#include "absl/strings/ascii.h"

namespace oncelog::importer {

absl::StatusOr<const Record*> Decoder::Next(csv::Lines& lines) {
  while (const std::optional<csv::Line> line = lines.Next()) {
    if (absl::StripAsciiWhitespace(line->text).empty()) continue;
    record_ = {.line = *line, .content = line->text};
    return &record_;
  }
  return nullptr;
}

}  // namespace oncelog::importer
