// Internal to this library.
#pragma once

#include <string_view>

#include "catalog/dom.h"

namespace oncelog::catalog {

// A schema of any draft from 4 to 2020-12, rewritten in draft 4 with the same meaning: `$ref`s are put in place, each
// subschema is an object, `type` is a list, and of the annotations only `description` is left.
//   InvalidArgument: it is not a schema, or has a keyword that draft 4 cannot express. The message says where.
absl::StatusOr<JsonDocument> ToDraft4(std::string_view schema);

}  // namespace oncelog::catalog
