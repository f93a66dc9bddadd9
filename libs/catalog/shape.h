// As much of a schema as a programming language's types can say. Internal to this library.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/definition.h"
#include "catalog/dom.h"

namespace oncelog::catalog {

struct Shape {
  enum class Kind : std::uint8_t { kAny, kBoolean, kInteger, kNumber, kString, kChoice, kList, kObject, kUnion };

  Kind kind = Kind::kAny;
  bool nullable = false;
  std::string description;
  std::vector<std::string> choices;
  std::vector<Shape> parts;  // A list's one item, an object's declared properties, or a union's alternatives.
  // As a property.
  std::string name;
  bool required = false;
};

// `schema` comes from ToDraft4.
Shape ShapeOf(const Json& schema);

// The runs of ASCII letters and digits in `text`, split at humps too, in lower case.
std::vector<std::string> WordsOf(std::string_view text);
// Such as OrderCompleted. Empty if `text` has no words.
std::string PascalCase(std::string_view text);
// The PascalCase of an event's name, made into an identifier whatever the name.
std::string TypeNameOf(std::string_view event_name);
// `text` on one line, with nothing that could end or continue a comment.
std::string CommentText(std::string_view text);

std::string TypeScriptCode(const Definition& definition, const Shape& properties);
std::string CppCode(const Definition& definition, const Shape& properties);

}  // namespace oncelog::catalog
