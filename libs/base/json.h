#pragma once

#include <string>
#include <string_view>

namespace oncelog {

// Appends `text`, which must be UTF-8, as a quoted JSON string.
void AppendJsonString(std::string& out, std::string_view text);
std::string JsonString(std::string_view text);

}  // namespace oncelog
