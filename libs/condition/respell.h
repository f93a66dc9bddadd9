// Numbers in their plain spelling, with every digit kept.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace oncelog::condition {

// `7.50` for `+007.50`. Nothing if `text` is no number.
std::optional<std::string> JsonNumberOf(std::string_view text);
// `7` for `7.0` or `0.7e1`. Nothing if `text` is no whole number.
std::optional<std::string> JsonIntegerOf(std::string_view text);

}  // namespace oncelog::condition
