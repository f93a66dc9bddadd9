// The one shape that the catalog's values have in JSON and in YAML. Internal to this library.
#pragma once

#include <string>

#include "catalog/definition.h"
#include "catalog/dom.h"

namespace oncelog::catalog {

constexpr Duration kDelayMax = 24h;

// Errors are InvalidArgument, and name the key.
absl::StatusOr<Definition> ReadDefinition(const Json& json);
absl::StatusOr<Policy> ReadPolicy(const Json& json);
// InvalidArgument unless `json` is an object with no other keys than these.
absl::Status ExpectKeys(const Json& json, std::initializer_list<std::string_view> keys);

std::string JsonOf(const Definition& definition);
std::string JsonOf(const Policy& policy);

}  // namespace oncelog::catalog
