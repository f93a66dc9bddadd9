// Mends the faults that real clients put into their JSON, and that a strict parser would refuse a whole batch for.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace oncelog::tracking {

// Replaces each invalid UTF-8 sequence with U+FFFD, and escapes control characters inside strings.
std::string RepairCharacters(std::string_view json);

// Overwrites each escaped lone surrogate with `\ufffd`. Appends to `invalid` where an escape is none that JSON has.
void RepairEscapes(std::span<char> json, std::vector<const char*>& invalid);

enum class Scalar : std::uint8_t { kValid, kNonFinite, kInvalid };

// Judges a bare token. A number may have any size: it is copied, never converted.
Scalar JudgeScalar(std::string_view token);

}  // namespace oncelog::tracking
