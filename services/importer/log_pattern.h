// nginx's log_format, and the lines that it describes.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"

namespace oncelog::importer {

// What a variable may hold.
enum class Shape : std::uint8_t {
  kText,
  kPath,           // It starts with a slash.
  kRequest,        // Method, target and protocol, or whatever a client sent instead.
  kLogTime,        // It has a space.
  kWord,           // It has none.
  kIdent,          // A word that is no address.
  kUser,           // Text without ` - `, which marks the start of another line.
  kAddress,        // A word, or a list of them.
  kList,           // Text, or a list of words.
  kNumber,         // Digits, with or without a fraction.
  kNumbersToAdd,   // One for each upstream that was tried.
  kNumbersToLast,  // Likewise, but the last one stands for all.
};

struct Variable {
  std::string name;
  Shape shape = Shape::kText;
  std::string after;  // The fixed text up to the next variable.
};

struct LogPattern {
  // Takes a format alone, its quoted pieces, or the whole directive.
  static absl::StatusOr<LogPattern> Compile(std::string_view pasted);

  std::string before;
  std::vector<Variable> variables;
  bool escaped = true;  // False for escape=none.
};

}  // namespace oncelog::importer
