// JSON text. SQLite's functions do the reading. Thread-safe.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace oncelog::sdk::json {

void AppendString(std::string& out, std::string_view text);

// Appends `,"name":"text"`, unless the text is empty.
void AppendMember(std::string& out, std::string_view name, std::string_view text);

// `text` without white space, if it is a JSON object.
std::optional<std::string> Object(std::string_view text);

// The value at a path such as "$.code" of a valid `object`: a string's content, true as "1", and anything else as JSON.
// Empty if missing or null.
std::string At(std::string_view object, std::string_view path);

// Each name of a valid `object` whose value is an object, with that value.
std::vector<std::pair<std::string, std::string>> ObjectsIn(std::string_view object);

// RFC 7396: `patch` laid over `object`, where a null removes a member.
std::string Merge(std::string_view object, std::string_view patch);

}  // namespace oncelog::sdk::json
