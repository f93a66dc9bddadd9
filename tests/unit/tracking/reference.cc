#include "reference.h"

#include <simdjson.h>

namespace oncelog::tracking {

std::optional<std::string> ReferenceAt(std::string_view json, std::string_view pointer) {
  simdjson::dom::parser parser;
  parser.number_as_string(true);
  simdjson::dom::element value;
  if (parser.parse(json.data(), json.size()).at_pointer(pointer).get(value)) return std::nullopt;
  return simdjson::to_string(value);
}

}  // namespace oncelog::tracking
