// JSON as a tree. Internal to this library.
#pragma once

#include <rapidjson/document.h>

#include <span>
#include <string>
#include <string_view>

#include "base/status.h"

namespace oncelog::catalog {

using Json = rapidjson::Value;
using JsonDocument = rapidjson::Document;

constexpr int kJsonDepthMax = 100;

// For text that people wrote: InvalidArgument if it is not JSON, is nested too deeply or has a key twice.
absl::StatusOr<JsonDocument> ParseJson(std::string_view text);
absl::Status RefuseRepeatedKeys(const Json& object);
std::string Serialize(const Json& value);
// Serialize, cut to a length that suits a message.
std::string Excerpt(const Json& value);

// Today's drafts take 1.0 for an integer, and the validator does not. Returns the length of the longest array.
std::size_t MakeWholeNumbersIntegers(Json& value);

inline std::string_view TextOf(const Json& string) { return {string.GetString(), string.GetStringLength()}; }
// Null if `value` is no object or lacks the key.
const Json* Find(const Json& value, std::string_view key);
// What `value` has under `key`; nothing if that is missing or of another kind.
std::span<const Json> ItemsAt(const Json& value, std::string_view key);
std::span<const Json::Member> MembersAt(const Json& value, std::string_view key);
std::string_view TextAt(const Json& value, std::string_view key);
bool HasText(std::span<const Json> items, std::string_view text);

// The JSON pointer to the member `key` of what `path` points to.
std::string Below(std::string_view path, std::string_view key);

}  // namespace oncelog::catalog
