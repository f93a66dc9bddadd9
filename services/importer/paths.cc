#include "importer/paths.h"

#include <glob.h>
#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <set>

#include "absl/strings/ascii.h"
#include "base/file_system.h"

namespace oncelog::importer {
namespace {

constexpr std::string_view kLogFormatName = "combined";

std::vector<std::string> Glob(const std::string& pattern) {
  std::error_code error;
  if (pattern == "-" || std::filesystem::exists(pattern, error)) return {pattern};
  glob_t found{};
  std::vector<std::string> paths;
  if (glob(pattern.c_str(), 0, nullptr, &found) == 0) paths.assign(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  return paths;
}

std::vector<std::string> NamesIn(const Path& folder) {
  auto names = FileSystem::Real().List(folder.empty() ? "." : folder).value_or(std::vector<std::string>());
  std::ranges::sort(names);
  return names;
}

bool LooksImportable(const std::string& name) {
  static const RE2 log(R"((?i)(^|[._-])logs?($|[._-]))");
  static const RE2 unwanted(R"((?i)^\.|(^|[._-])error[._-]log)");
  return !RE2::PartialMatch(name, unwanted) && (RE2::PartialMatch(name, log) || FormatByName(name) != kLogFormatName);
}

bool IsRotationOf(const std::string& name, const std::set<std::string>& originals) {
  static const RE2 suffix(R"(([._-](\d[\d._T:-]*|old))?(\.gz)?)");
  for (std::size_t at = name.find_first_of("._-"); at != std::string::npos; at = name.find_first_of("._-", at + 1)) {
    if (originals.contains(name.substr(0, at)) && RE2::FullMatch(name.substr(at), suffix)) return true;
  }
  return false;
}

}  // namespace

std::vector<std::string> Expand(const std::string& pattern, std::vector<std::string>& left_out) {
  std::vector<std::string> files;
  std::error_code error;
  for (const std::string& path : Glob(pattern)) {
    if (path == "-" || !std::filesystem::is_directory(path, error)) {
      files.push_back(path);
      continue;
    }
    for (const std::string& name : NamesIn(path)) {
      const Path inner = Path(path) / name;
      (LooksImportable(name) && std::filesystem::is_regular_file(inner, error) ? files : left_out).push_back(inner);
    }
  }
  return files;
}

std::vector<std::string> RotatedFrom(std::span<const std::string> paths) {
  std::map<Path, std::set<std::string>> folders;
  for (const Path path : paths) folders[path.parent_path()].insert(path.filename());
  std::vector<std::string> rotated;
  for (const auto& [folder, originals] : folders) {
    for (const std::string& name : NamesIn(folder)) {
      if (!originals.contains(name) && IsRotationOf(name, originals)) rotated.push_back(folder / name);
    }
  }
  return rotated;
}

std::string FormatByName(const std::string& path) {
  static const RE2 extension(R"(\.(csv|tsv|jsonl|ndjson|json)($|[._-]))");
  std::string format(kLogFormatName);
  RE2::PartialMatch(absl::AsciiStrToLower(Path(path).filename().native()), extension, &format);
  return format;
}

}  // namespace oncelog::importer
