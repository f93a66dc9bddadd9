#include <algorithm>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "catalog/shape.h"

namespace oncelog::catalog {
namespace {

// Keywords, and the macros that are written in lower case.
constexpr std::string_view kReservedWords =
    " alignas alignof and and_eq asm assert auto bitand bitor bool break case catch char char8_t char16_t char32_t "
    "class co_await co_return co_yield compl concept const const_cast consteval constexpr constinit continue decltype "
    "default delete do double dynamic_cast else enum errno explicit export extern false float for friend goto if "
    "inline int linux long mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected "
    "public register reinterpret_cast requires return short signed sizeof static static_assert static_cast stderr "
    "stdin stdout struct switch template this thread_local throw true try typedef typeid typename typeof union unix "
    "unsigned using virtual void volatile wchar_t while xor xor_eq ";

std::string CppLiteral(std::string_view text) {
  std::string literal = absl::StrCat("\"", absl::StrReplaceAll(absl::CEscape(text), {{"?", "\\?"}}), "\"");
  return text.contains('\0') ? absl::StrCat("std::string_view(", literal, ", ", text.size(), ")") : literal;
}

std::string CppComment(std::string_view text, std::string_view indent) {
  const std::string line = CommentText(text);
  return line.empty() ? "" : absl::StrCat(indent, "// ", line, "\n");
}

std::string Claim(const std::string& wanted, std::set<std::string>& taken) {
  std::string name = wanted;
  for (int number = 2; !taken.insert(name).second; ++number) name = absl::StrCat(wanted, number);
  return name;
}

std::string FieldName(std::string_view property) {
  const std::string name = absl::StrJoin(WordsOf(property), "_");
  if (name.empty()) return "property";
  if (absl::ascii_isdigit(name.front())) return "property_" + name;
  return kReservedWords.contains(absl::StrCat(" ", name, " ")) ? name + "_" : name;
}

// A C++ type, and the expression that makes an SDK value of the one at `$`.
struct CppType {
  std::string name;
  std::string conversion = "$";
  std::string initial;

  std::string Of(std::string_view expression) const { return absl::StrReplaceAll(conversion, {{"$", expression}}); }
};

// Declares each type before its first use.
class CppWriter {
 public:
  const std::string& declarations() const { return declarations_; }

  CppType Struct(const Shape& object, const std::string& wanted) {
    if (object.parts.empty()) return {"oncelog::sdk::Properties"};
    const std::string name = Claim(wanted, types_);
    std::set<std::string> fields;
    std::string members;
    std::string statements;
    for (const Shape& property : object.parts) {
      const std::string field = Claim(FieldName(property.name), fields);
      const std::string type_name = name + PascalCase(field);
      const CppType type = property.required ? Nullable(property, type_name) : Plain(property, type_name);
      absl::StrAppend(&members, CppComment(property.description, "  "), "  ",
                      property.required ? type.name : "std::optional<" + type.name + ">", " ", field, "{",
                      property.required ? type.initial : "", "};\n");
      const std::string value = "value." + field;
      absl::StrAppend(&statements, "  ", property.required ? "" : "if (" + value + ") ", "properties.Set(",
                      CppLiteral(property.name), ", ", type.Of(property.required ? value : "*" + value), ");\n");
    }
    absl::StrAppend(&declarations_, "struct ", name, " {\n", members, "};\n\n",
                    "inline oncelog::sdk::Properties ToProperties(const ", name, "& value) {\n",
                    "  oncelog::sdk::Properties properties;\n", statements, "  return properties;\n}\n\n");
    return {name, "ToProperties($)"};
  }

 private:
  CppType Nullable(const Shape& shape, const std::string& name) {
    CppType type = Plain(shape, name);
    if (!shape.nullable || shape.kind == Shape::Kind::kUnion) return type;
    return {"std::optional<" + type.name + ">",
            absl::StrCat("($) ? oncelog::sdk::Value(", type.Of("*$"), ") : oncelog::sdk::Value(nullptr)")};
  }

  CppType Plain(const Shape& shape, const std::string& name) {
    switch (shape.kind) {
      case Shape::Kind::kBoolean:
        return {"bool"};
      case Shape::Kind::kInteger:
        return {"std::int64_t"};
      case Shape::Kind::kNumber:
        return {"double"};
      case Shape::Kind::kString:
        return {"std::string"};
      case Shape::Kind::kChoice:
        return Enum(shape, name);
      case Shape::Kind::kList:
        return List(shape.parts.front(), name);
      case Shape::Kind::kObject:
        return Struct(shape, name);
      default:
        return {.name = "oncelog::sdk::Value", .initial = "nullptr"};
    }
  }

  CppType Enum(const Shape& shape, const std::string& wanted) {
    const std::string name = Claim(wanted, types_);
    std::set<std::string> taken;
    std::string enumerators;
    std::string cases;
    for (const std::string& choice : shape.choices) {
      const std::string enumerator = Claim("k" + PascalCase(choice), taken);
      absl::StrAppend(&enumerators, enumerators.empty() ? "" : ", ", enumerator);
      absl::StrAppend(&cases, "    case ", name, "::", enumerator, ": return ", CppLiteral(choice), ";\n");
    }
    absl::StrAppend(&declarations_, "enum class ", name, " { ", enumerators, " };\n\n",
                    "inline std::string_view ToText(", name, " value) {\n  switch (value) {\n", cases,
                    "  }\n  return {};\n}\n\n");
    return {name, "ToText($)"};
  }

  CppType List(const Shape& item_shape, const std::string& name) {
    const CppType item = Nullable(item_shape, name + "Item");
    const std::string list = "std::vector<" + item.name + ">";
    if (item.conversion == "$") return {list};
    const std::string function = Claim(name + "ToValues", types_);
    absl::StrAppend(&declarations_, "inline std::vector<oncelog::sdk::Value> ", function, "(const ", list,
                    "& items) {\n  std::vector<oncelog::sdk::Value> values;\n",
                    "  for (const auto& item : items) values.emplace_back(", item.Of("item"),
                    ");\n  return values;\n}\n\n");
    return {list, function + "($)"};
  }

  std::set<std::string> types_;
  std::string declarations_;
};

std::string CppFunction(const Definition& definition, std::string_view name, const CppType& type) {
  std::string call = "Track(" + CppLiteral(definition.name);
  std::string_view parameter;
  if (definition.name == "$identify") {
    call = "Identify(user_id";
    parameter = "std::string_view user_id, ";
  } else if (definition.name == "$screen") {
    call = "EnterPage(name";
    parameter = "std::string_view name, ";
  } else if (definition.name == "$page" || definition.name == "$group" || definition.name == "$alias") {
    return "// The C++ SDK has no call for this type of event.\n";
  }
  return absl::StrCat(CppComment(definition.description, ""),
                      definition.state >= State::kDeprecated ? "[[deprecated]] " : "",
                      "inline oncelog::sdk::Result Track", name, "(oncelog::sdk::Client& client, ", parameter, "const ",
                      type.name, "& properties) {\n  return client.", call, ", ", type.Of("properties"), ");\n}\n");
}

}  // namespace

std::string CppCode(const Definition& definition, const Shape& properties) {
  const std::string name = TypeNameOf(definition.name);
  CppWriter writer;
  const CppType type = writer.Struct(properties, name + "Properties");
  return absl::StrCat("// From oncelog's catalog: \"", CommentText(definition.name), "\".\n#pragma once\n\n",
                      "#include <oncelog/client.h>\n\n#include <cstdint>\n#include <optional>\n#include <string>\n",
                      "#include <string_view>\n#include <vector>\n\nnamespace events {\n\n", writer.declarations(),
                      CppFunction(definition, name, type), "\n}  // namespace events\n");
}

}  // namespace oncelog::catalog
