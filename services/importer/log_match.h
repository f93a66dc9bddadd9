#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "importer/decoder.h"
#include "importer/log_pattern.h"

namespace oncelog::importer {

// Cuts `line` into one value for each variable, still escaped and with `-` as empty, and the `extra` fields after
// them. It never backs up, which would let two fused lines pass for one.
std::optional<Fault> Match(const LogPattern& pattern, std::string_view line, std::vector<std::string_view>& values,
                           std::string_view& extra);

// Moves past the first item of a list such as `0.1, 0.2 : 0.3`, and returns it.
std::string_view TakeItem(std::string_view& list);

}  // namespace oncelog::importer
