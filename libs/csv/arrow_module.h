// Arrow's CSV parser. Private to this library.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace oncelog::csv {

struct ArrowModule {
  static constexpr std::string_view kName = "csv";
  // False unless `text` is as many rows as `rows` has, each with its line end, and all of one length.
  // Cells without quotes are trimmed.
  bool (*split)(std::string_view text, char separator, std::span<std::vector<std::string>> rows);
};

}  // namespace oncelog::csv
