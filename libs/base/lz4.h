// LZ4's block format.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace oncelog {

void AppendLz4(std::string& out, std::string_view plain);

// False unless `packed` fills `plain` exactly.
[[nodiscard]] bool ExpandLz4(std::string_view packed, std::span<char> plain);

}  // namespace oncelog
