// The catalog's values as JSON objects, with the keys of the YAML file. Errors are InvalidArgument, and name the key.
#pragma once

#include <string>
#include <string_view>

#include "catalog/change.h"

namespace oncelog::catalog {

// {"name", "owner", "description", "state", "priority", "schema"}. Only `name` is required; `schema` may be null.
absl::StatusOr<Definition> DefinitionFromJson(std::string_view json);
// {"delay": "30s", "sample_rate": 0.5, "names": {NAME: {"delay", "sample_rate"}}}. All are optional.
absl::StatusOr<Policy> PolicyFromJson(std::string_view json);

// {"revision", "time", "author", "forced", "removed", "definition": {...}}
std::string ToJson(const Revision& revision);
// {"revision", "time", "author", "forced", "policy": {...}}
std::string ToJson(const PolicyRevision& revision);

}  // namespace oncelog::catalog
