#include "catalog/shape.h"

#include <re2/re2.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/bytes.h"

namespace oncelog::catalog {
namespace {

// An `allOf` may spread an object's properties over its parts.
void GatherProperties(const Json& schema, Shape& object, std::vector<std::string_view>& required) {
  for (const auto& [name, property] : MembersAt(schema, "properties")) {
    if (std::ranges::contains(object.parts, TextOf(name), &Shape::name)) continue;
    object.parts.push_back(ShapeOf(property));
    object.parts.back().name = TextOf(name);
  }
  for (const Json& name : ItemsAt(schema, "required")) required.push_back(TextOf(name));
  for (const Json& part : ItemsAt(schema, "allOf")) GatherProperties(part, object, required);
}

Shape ObjectShape(const Json& schema) {
  Shape object{.kind = Shape::Kind::kObject};
  std::vector<std::string_view> required;
  GatherProperties(schema, object, required);
  for (const std::string_view name : required) {
    const auto property = std::ranges::find(object.parts, name, &Shape::name);
    (property == object.parts.end() ? object.parts.emplace_back(Shape{.name = std::string(name)}) : *property)
        .required = true;
  }
  return object;
}

Shape ShapeOfType(std::string_view type, const Json& schema) {
  using Kind = Shape::Kind;
  if (type == "null") return {.kind = Kind::kUnion, .nullable = true};
  if (type == "boolean") return {.kind = Kind::kBoolean};
  if (type == "integer") return {.kind = Kind::kInteger};
  if (type == "number") return {.kind = Kind::kNumber};
  if (type == "string") return {.kind = Kind::kString};
  if (type == "object") return ObjectShape(schema);
  const Json* items = Find(schema, "items");
  return {.kind = Kind::kList, .parts = {items && items->IsObject() ? ShapeOf(*items) : Shape()}};
}

Shape UnionOf(std::vector<Shape> alternatives) {
  Shape result{.kind = Shape::Kind::kUnion};
  for (Shape& alternative : alternatives) {
    if (alternative.kind == Shape::Kind::kAny) return {};
    result.nullable |= std::exchange(alternative.nullable, false);
    if (alternative.kind != Shape::Kind::kUnion || !alternative.parts.empty()) {
      result.parts.push_back(std::move(alternative));
    }
  }
  if (result.parts.size() != 1) return result;
  result.parts.front().nullable = result.nullable;
  return std::move(result.parts.front());
}

std::vector<Shape> AlternativesOf(const Json& schema) {
  const std::span<const Json> values = ItemsAt(schema, "enum");
  Shape choice{.kind = Shape::Kind::kChoice};
  for (const Json& value : values) {
    if (value.IsString()) choice.choices.emplace_back(TextOf(value));
    choice.nullable |= value.IsNull();
  }
  if (!choice.choices.empty() && choice.choices.size() + (choice.nullable ? 1 : 0) == values.size()) return {choice};
  std::vector<Shape> alternatives;
  for (const Json& type : ItemsAt(schema, "type")) alternatives.push_back(ShapeOfType(TextOf(type), schema));
  if (!alternatives.empty()) return alternatives;
  if (Find(schema, "properties") != nullptr) return {ObjectShape(schema)};
  for (const Json& part : ItemsAt(schema, Find(schema, "anyOf") ? "anyOf" : "oneOf")) {
    alternatives.push_back(ShapeOf(part));
  }
  return alternatives;
}

Shape ShapeOfParts(const Json& schema) {
  for (const Json& part : ItemsAt(schema, "allOf")) {
    Shape shape = ShapeOf(part);
    if (shape.kind == Shape::Kind::kObject && ItemsAt(schema, "allOf").size() > 1) return ObjectShape(schema);
    if (shape.kind != Shape::Kind::kAny) return shape;
  }
  return {};
}

}  // namespace

Shape ShapeOf(const Json& schema) {
  std::vector<Shape> alternatives = AlternativesOf(schema);
  Shape shape = alternatives.empty() ? ShapeOfParts(schema) : UnionOf(std::move(alternatives));
  if (Find(schema, "description") != nullptr) shape.description = TextAt(schema, "description");
  return shape;
}

std::vector<std::string> WordsOf(std::string_view text) {
  std::vector<std::string> words;
  char before = ' ';
  for (const char c : text) {
    if (absl::ascii_isalnum(c)) {
      if (!absl::ascii_isalnum(before) || (absl::ascii_islower(before) && absl::ascii_isupper(c))) words.emplace_back();
      words.back() += absl::ascii_tolower(c);
    }
    before = c;
  }
  return words;
}

std::string PascalCase(std::string_view text) {
  std::string name;
  for (std::string& word : WordsOf(text)) {
    word.front() = absl::ascii_toupper(word.front());
    name += word;
  }
  return name;
}

std::string TypeNameOf(std::string_view event_name) {
  std::string name = PascalCase(event_name);
  if (name.empty() || absl::ascii_isdigit(name.front())) name.insert(0, "Event");
  // Names in other scripts would otherwise all come out alike.
  if (!std::ranges::all_of(event_name, absl::ascii_isascii)) {
    absl::StrAppend(&name, absl::Hex(StableHash(event_name) % 0x1000000, absl::kZeroPad6));
  }
  return name;
}

std::string CommentText(std::string_view text) {
  static const RE2 kUnsafe(R"([\p{Cc}\p{Cf}\p{Zl}\p{Zp}\\]+)");
  std::string line(text);
  RE2::GlobalReplace(&line, kUnsafe, " ");
  return absl::StrReplaceAll(absl::StripAsciiWhitespace(line), {{"*/", "* /"},
                                                                {"?"
                                                                 "?/",
                                                                 "? /"}});
}

}  // namespace oncelog::catalog
