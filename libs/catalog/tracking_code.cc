#include "catalog/tracking_code.h"

#include "catalog/draft4.h"
#include "catalog/shape.h"

namespace oncelog::catalog {

absl::StatusOr<std::string> TrackingCode(const Definition& definition, Language language) {
  ASSIGN_OR_RETURN(const JsonDocument schema, ToDraft4(definition.schema.empty() ? "{}" : definition.schema));
  Shape properties = ShapeOf(schema);
  // The SDKs send an object, whatever else the schema would let pass.
  if (properties.kind != Shape::Kind::kObject) properties = {.kind = Shape::Kind::kObject};
  properties.nullable = false;
  return language == Language::kTypeScript ? TypeScriptCode(definition, properties) : CppCode(definition, properties);
}

}  // namespace oncelog::catalog
