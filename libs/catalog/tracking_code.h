#pragma once

#include <cstdint>
#include <string>

#include "base/status.h"
#include "catalog/definition.h"

namespace oncelog::catalog {

enum class Language : std::uint8_t { kTypeScript, kCpp };

// A source file with a type for the event's properties and a function that sends it through oncelog's SDK.
//   InvalidArgument: the schema is not valid.
absl::StatusOr<std::string> TrackingCode(const Definition& definition, Language language);

}  // namespace oncelog::catalog
