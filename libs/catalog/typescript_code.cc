#include <re2/re2.h>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/json.h"
#include "catalog/shape.h"

namespace oncelog::catalog {
namespace {

std::string TsType(const Shape& shape, const std::string& indent);

std::string TsComment(std::string_view text, std::string_view indent) {
  const std::string line = CommentText(text);
  return line.empty() ? "" : absl::StrCat(indent, "/** ", line, " */\n");
}

std::string TsObject(const Shape& object, const std::string& indent) {
  static const RE2 kIdentifier(R"([A-Za-z_$][\w$]*)");
  if (object.parts.empty()) return "Record<string, unknown>";
  const std::string inner = indent + "  ";
  std::string code = "{\n";
  for (const Shape& property : object.parts) {
    absl::StrAppend(&code, TsComment(property.description, inner), inner,
                    RE2::FullMatch(property.name, kIdentifier) ? property.name : JsonString(property.name),
                    property.required ? ": " : "?: ", TsType(property, inner), ";\n");
  }
  return absl::StrCat(code, indent, "}");
}

std::vector<std::string> TsAlternatives(const Shape& shape, const std::string& indent) {
  std::vector<std::string> types;
  switch (shape.kind) {
    case Shape::Kind::kAny:
      return {"unknown"};
    case Shape::Kind::kBoolean:
      return {"boolean"};
    case Shape::Kind::kInteger:
    case Shape::Kind::kNumber:
      return {"number"};
    case Shape::Kind::kString:
      return {"string"};
    case Shape::Kind::kList:
      return {absl::StrCat("ReadonlyArray<", TsType(shape.parts.front(), indent), ">")};
    case Shape::Kind::kObject:
      return {TsObject(shape, indent)};
    case Shape::Kind::kChoice:
    case Shape::Kind::kUnion:
      for (const std::string& choice : shape.choices) types.push_back(JsonString(choice));
      for (const Shape& part : shape.parts) types.push_back(TsType(part, indent));
  }
  return types;
}

std::string TsType(const Shape& shape, const std::string& indent) {
  std::vector<std::string> types = TsAlternatives(shape, indent);
  if (shape.nullable) types.emplace_back("null");
  return absl::StrJoin(types, " | ");
}

std::string TsFunction(const Definition& definition, std::string_view name, std::string_view type) {
  std::string_view method = "track";
  std::string first = JsonString(definition.name);
  std::string parameter;
  if (definition.name == "$identify" || definition.name == "$page") {
    method = std::string_view(definition.name).substr(1);
    first = method == "page" ? "name" : "userId";
    parameter = absl::StrCat("  ", first, ": string,\n");
  } else if (definition.name == "$screen" || definition.name == "$group" || definition.name == "$alias") {
    return "// The browser SDK has no call for this type of event.\n";
  }
  const std::string_view note = definition.state >= State::kDeprecated ? " @deprecated" : "";
  return absl::StrCat(TsComment(absl::StrCat(definition.description, note), ""), "export function track", name, "(\n",
                      "  client: { ", method, "(name: string, properties?: object): unknown },\n", parameter,
                      "  properties: ", type, ",\n): void {\n  client.", method, "(", first, ", properties);\n}\n");
}

}  // namespace

std::string TypeScriptCode(const Definition& definition, const Shape& properties) {
  const std::string name = TypeNameOf(definition.name);
  const std::string type = name + "Properties";
  return absl::StrCat("// From oncelog's catalog: \"", CommentText(definition.name), "\".\n\nexport type ", type, " = ",
                      TsObject(properties, ""), ";\n\n", TsFunction(definition, name, type));
}

}  // namespace oncelog::catalog
