// A plain parse into a tree, which shares no code with the walk under test.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace oncelog::tracking {

// The value at a JSON pointer, printed afresh. Empty if `json` is not strictly valid, or has no such value.
std::optional<std::string> ReferenceAt(std::string_view json, std::string_view pointer);

}  // namespace oncelog::tracking
