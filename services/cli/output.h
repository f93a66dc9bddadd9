// What the commands print.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"

namespace oncelog::cli {

// Writes to standard output and flushes. Cancelled if its reader has gone, which is noticed for an empty `text` too.
absl::Status Print(std::string_view text);

// Writes `message` to standard error, with the program's name before each line.
void Complain(std::string_view message);

// The rows in aligned columns.
std::string Table(const std::vector<std::vector<std::string>>& rows);

}  // namespace oncelog::cli
