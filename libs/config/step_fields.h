// What the settings of steps share: rules for the fields that they name, and YAML values as JSON.
#pragma once

#include <string>
#include <string_view>

#include "base/status.h"
#include "condition/subject.h"
#include "config/document.h"

namespace oncelog::config {

// An error's message says what is allowed.
absl::Status CheckFields(std::string_view text);
absl::Status CheckOneField(std::string_view text);
absl::Status CheckChangeableFields(std::string_view text);
absl::Status CheckOneChangeableField(std::string_view text);
// The message is a whole phrase.
absl::Status CheckRenaming(std::string_view from, std::string_view to);

// Whether `inner` is `outer`, or lies within it.
bool Covers(const condition::Path& outer, const condition::Path& inner);

// A plain scalar that JSON would take for a number or a boolean is one, and keeps its digits.
std::string ToJson(const Node& node);

}  // namespace oncelog::config
