#include "config/load.h"

#include <cerrno>
#include <cstdio>
#include <memory>
#include <set>

#include "absl/strings/str_cat.h"
#include "config/section.h"
#include "config/settings.h"

namespace oncelog::config {
namespace {

constexpr std::size_t kFileBytesMax = 4 * kMiB;

}  // namespace

// Reads to the end, not to a size, so that the file may be a pipe.
absl::StatusOr<std::string> ReadConfigFile(const std::string& path) {
  const auto close = [](std::FILE* opened) { static_cast<void>(std::fclose(opened)); };
  const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(path.c_str(), "rbe"), close);
  std::string text;
  std::string piece(16 * kKiB, '\0');
  while (file && std::feof(file.get()) == 0 && std::ferror(file.get()) == 0 && text.size() <= kFileBytesMax) {
    text.append(piece, 0, std::fread(piece.data(), 1, piece.size(), file.get()));
  }
  if (!file || std::ferror(file.get()) != 0) {
    const int error = errno;
    return absl::ErrnoToStatus(error, absl::StrCat("cannot read the configuration file ", path));
  }
  if (text.size() > kFileBytesMax) {
    return absl::InvalidArgumentError(absl::StrCat(path, ": a configuration has at most ", FormatSize(kFileBytesMax)));
  }
  return text;
}

absl::StatusOr<Loaded> Parse(const std::string& text, const std::string& file, const LoadOptions& options) {
  Mistakes mistakes(file);
  Reading reading{.mistakes = mistakes, .environment = options.environment};
  Config config;
  if (const std::optional<Node> root = ParseDocument(text, mistakes)) {
    Section::ReadRoot(*root, reading, [&](Section& section) { DeclareSettings(section, options, config); });
  }
  RETURN_IF_ERROR(mistakes.ToStatus());
  return Loaded{
      .config = std::move(config), .fixed = std::move(reading.values), .reloading = std::move(reading.reloading)};
}

std::vector<std::string> NeedingRestart(const Loaded& running, const Loaded& wanted) {
  std::set<std::string> names;
  const auto add_missing = [&names](const Loaded& from, const Loaded& in) {
    for (const auto& [name, value] : from.fixed) {
      const auto other = in.fixed.find(name);
      if (other == in.fixed.end() || other->second != value) names.insert(name);
    }
  };
  add_missing(running, wanted);
  add_missing(wanted, running);
  return {names.begin(), names.end()};
}

}  // namespace oncelog::config
