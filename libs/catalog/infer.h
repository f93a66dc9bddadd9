#pragma once

#include <span>
#include <string>
#include <string_view>

namespace oncelog::catalog {

// A schema, as JSON text, that all of `events` pass. Each is a whole event of this name: an entry's body or a queue
// record. What every one of them has is required.
std::string InferSchema(std::string_view name, std::span<const std::string> events);

}  // namespace oncelog::catalog
