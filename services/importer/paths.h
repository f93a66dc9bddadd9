// From what the user types to files.
#pragma once

#include <span>
#include <string>
#include <vector>

namespace oncelog::importer {

// The file of that name, or else those that match it as a glob. A folder stands for its files whose names suggest a
// log, CSV or JSON Lines; the others are added to `left_out`.
std::vector<std::string> Expand(const std::string& pattern, std::vector<std::string>& left_out);

// The files beside `paths` that are named as rotation would name them: access.log.1, access.log-20270131.gz.
std::vector<std::string> RotatedFrom(std::span<const std::string> paths);

// "csv", "jsonl" and the like for such an extension, and otherwise "combined".
std::string FormatByName(const std::string& path);

}  // namespace oncelog::importer
