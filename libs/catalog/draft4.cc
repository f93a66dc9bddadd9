#include "catalog/draft4.h"

#include <rapidjson/pointer.h>

#include <algorithm>
#include <array>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "base/bytes.h"
#include "base/json.h"
#include "catalog/format.h"
#include "catalog/pattern.h"

namespace oncelog::catalog {
namespace {

constexpr std::size_t kSchemaBytesMax = 256 * kKiB;
// References let a short schema describe an enormous one.
constexpr int kSubschemasMax = 2000;
constexpr std::size_t kSchemaDepthMax = 24;
constexpr std::size_t kWrittenBytesMax = 8 * kMiB;
// Every flow compiles the schema, in a time that grows with these.
constexpr std::size_t kNestedNameBytesMax = kKiB;
constexpr std::size_t kRequiredNamesMax = 10'000;

constexpr auto kTypeNames =
    std::to_array<std::string_view>({"null", "boolean", "object", "array", "number", "integer", "string"});
constexpr auto kAnnotations = std::to_array<std::string_view>(
    {"title", "description", "default", "examples", "deprecated", "readOnly", "writeOnly", "$comment", "$schema",
     "$defs", "definitions", "contentEncoding", "contentMediaType"});

std::string Listed(const std::vector<std::string>& items) { return absl::StrCat("[", absl::StrJoin(items, ","), "]"); }
std::string Braced(const std::vector<std::string>& members) {
  return absl::StrCat("{", absl::StrJoin(members, ","), "}");
}
std::string Keyed(std::string_view key, std::string_view json) { return absl::StrCat(JsonString(key), ":", json); }
std::string Only(std::string_view key, std::string_view json) { return Braced({Keyed(key, json)}); }

// After the first mistake every method returns quickly, with text that is not used.
class Translator {
 public:
  explicit Translator(const Json& root) : root_(root) {}

  const absl::Status& status() const { return status_; }

  std::string Translate(const Json& schema, const std::string& path) {
    if (!MayEnter(schema, path)) return "{}";
    if (schema.IsBool()) return schema.GetBool() ? "{}" : R"({"not":{}})";
    open_.push_back(&schema);
    Node node{.schema = schema, .parent = path};
    for (const auto& member : schema.GetObject()) {
      node.key = TextOf(member.name);
      node.path = Below(path, node.key);
      if (status_.ok()) Dispatch(node, member.value);
    }
    open_.pop_back();
    std::string text = Finish(node);
    written_ += text.size();
    return text;
  }

 private:
  // A subschema under translation.
  struct Node {
    const Json& schema;
    const std::string& parent;
    std::string_view key;  // The keyword at hand,
    std::string path;      // and where it is.
    std::vector<std::string> members;
    std::vector<std::string> all_of;

    bool Has(std::string_view keyword) const { return Find(schema, keyword) != nullptr; }
    void Put(std::string_view json) { members.push_back(Keyed(key, json)); }
    // For what may be taken already.
    void PutApartIf(bool taken, const std::string& text) {
      taken ? all_of.push_back(Braced({text})) : members.push_back(text);
    }
  };
  using Handler = void (Translator::*)(Node&, const Json&);

  bool Expect(bool met, std::string_view path, std::string_view problem) {
    if (!met && status_.ok()) status_ = absl::InvalidArgumentError(absl::StrCat("schema", path, ": ", problem));
    return met && status_.ok();
  }

  bool MayEnter(const Json& schema, std::string_view path) {
    return status_.ok() &&
           Expect(schema.IsObject() || schema.IsBool(), path, "expected a schema, such as {type: string}") &&
           Expect(!std::ranges::contains(open_, &schema), path, "a schema that refers to itself is not supported") &&
           Expect(open_.size() < kSchemaDepthMax, path, absl::StrCat("more than ", kSchemaDepthMax, " levels")) &&
           Expect(++subschemas_ <= kSubschemasMax && written_ <= kWrittenBytesMax, "",
                  absl::StrCat("too large with each $ref in place; the limit is ", kSubschemasMax, " subschemas"));
  }

  static std::string Finish(Node& node) {
    if (node.members.empty() && node.all_of.size() == 1 && !node.Has("description")) return node.all_of.front();
    if (!node.all_of.empty()) node.members.push_back(Keyed("allOf", Listed(node.all_of)));
    if (const std::string_view text = TextAt(node.schema, "description"); !text.empty()) {
      node.members.push_back(Keyed("description", JsonString(text)));
    }
    return Braced(node.members);
  }

  void Dispatch(Node& node, const Json& value) {
    using T = Translator;
    static constexpr auto kHandlers = std::to_array<std::pair<std::string_view, Handler>>({
        {"type", &T::Type},
        {"enum", &T::Enum},
        {"const", &T::Const},
        {"minimum", &T::Bound},
        {"maximum", &T::Bound},
        {"exclusiveMinimum", &T::ExclusiveBound},
        {"exclusiveMaximum", &T::ExclusiveBound},
        {"multipleOf", &T::MultipleOf},
        {"minLength", &T::Count},
        {"maxLength", &T::Count},
        {"pattern", &T::Pattern},
        {"format", &T::Format},
        {"items", &T::Items},
        {"prefixItems", &T::PrefixItems},
        {"additionalItems", &T::AdditionalItems},
        {"contains", &T::Contains},
        {"minItems", &T::Count},
        {"maxItems", &T::Count},
        {"uniqueItems", &T::Flag},
        {"properties", &T::Properties},
        {"patternProperties", &T::PatternProperties},
        {"additionalProperties", &T::Rest},
        {"required", &T::Required},
        {"minProperties", &T::Count},
        {"maxProperties", &T::Count},
        {"dependencies", &T::Dependencies},
        {"dependentRequired", &T::Dependencies},
        {"dependentSchemas", &T::Dependencies},
        {"allOf", &T::AllOf},
        {"anyOf", &T::Alternatives},
        {"oneOf", &T::Alternatives},
        {"not", &T::Not},
        {"if", &T::If},
        {"then", &T::Branch},
        {"else", &T::Branch},
        {"$ref", &T::Reference},
        {"$id", &T::Id},
        {"id", &T::Id},
    });
    if (std::ranges::contains(kAnnotations, node.key) || node.key.starts_with("x-")) return;
    for (const auto& [keyword, handler] : kHandlers) {
      if (keyword != node.key) continue;
      (this->*handler)(node, value);
      return;
    }
    Expect(false, node.parent, absl::StrCat("the keyword ", JsonString(node.key), " is unknown or not supported"));
  }

  void Type(Node& node, const Json& value) {
    const std::span<const Json> types = value.IsArray() ? ItemsAt(node.schema, "type") : std::span(&value, 1);
    const auto known = [](const Json& type) {
      return type.IsString() && std::ranges::contains(kTypeNames, TextOf(type));
    };
    Expect(!types.empty() && std::ranges::all_of(types, known), node.path,
           R"(expected string, number, integer, boolean, object, array or "null" in quotes, or a list of those)");
    node.Put(value.IsArray() ? Serialize(value) : Listed({Serialize(value)}));
  }

  void Enum(Node& node, const Json& value) {
    Expect(value.IsArray() && !value.Empty(), node.path, "expected a list of values");
    node.Put(Serialize(value));
  }

  void Const(Node& node, const Json& value) {
    if (status_.ok()) node.PutApartIf(node.Has("enum"), Keyed("enum", Listed({Serialize(value)})));
  }

  void Bound(Node& node, const Json& value) {
    if (Expect(value.IsNumber(), node.path, "expected a number")) node.Put(Serialize(value));
  }

  void ExclusiveBound(Node& node, const Json& value) {
    const std::string_view bound = node.key == "exclusiveMinimum" ? "minimum" : "maximum";
    if (value.IsBool() && node.Has(bound)) {
      node.Put(Serialize(value));
    } else if (Expect(value.IsNumber(), node.path, "expected a number")) {
      node.PutApartIf(node.Has(bound), absl::StrCat(Keyed(bound, Serialize(value)), ",", Keyed(node.key, "true")));
    }
  }

  void MultipleOf(Node& node, const Json& value) {
    if (Expect(value.IsNumber() && value.GetDouble() > 0, node.path, "expected a number above 0")) Bound(node, value);
  }

  void Count(Node& node, const Json& value) {
    if (Expect(value.IsUint(), node.path, "expected a whole number from 0 to 4294967295")) Bound(node, value);
  }

  void Flag(Node& node, const Json& value) {
    if (Expect(value.IsBool(), node.path, "expected true or false") && value.GetBool()) node.Put("true");
  }

  void ExpectPattern(const Json& value, std::string_view path) {
    if (!Expect(value.IsString(), path, "expected a pattern, in quotes")) return;
    const absl::Status added = patterns_.Add(TextOf(value));
    Expect(added.ok(), path, added.message());
  }

  void Pattern(Node& node, const Json& value) {
    ExpectPattern(value, node.path);
    node.Put(Serialize(value));
  }

  void Format(Node& node, const Json& value) {
    const absl::StatusOr<std::string> pattern = PatternOfFormat(TextAt(node.schema, "format"));
    if (!Expect(pattern.ok(), node.path, pattern.status().message())) return;
    const absl::Status counted = patterns_.Count();
    Expect(counted.ok(), node.path, counted.message());
    node.PutApartIf(node.Has("pattern"),
                    absl::StrCat(Keyed("format", Serialize(value)), ",", Keyed("pattern", JsonString(*pattern))));
  }

  std::vector<std::string> Each(const Json& list, const std::string& path) {
    std::vector<std::string> schemas;
    if (!Expect(list.IsArray() && !list.Empty(), path, "expected a list of schemas")) return schemas;
    for (const Json& item : list.GetArray())
      schemas.push_back(Translate(item, absl::StrCat(path, "/", schemas.size())));
    return schemas;
  }

  std::string FlagOrSchema(const Json& value, const std::string& path) {
    return value.IsBool() ? Serialize(value) : Translate(value, path);
  }

  void Items(Node& node, const Json& value) {
    if (node.Has("prefixItems")) {
      node.members.push_back(Keyed("additionalItems", FlagOrSchema(value, node.path)));
    } else {
      node.Put(value.IsArray() ? Listed(Each(value, node.path)) : Translate(value, node.path));
    }
  }

  void PrefixItems(Node& node, const Json& value) {
    node.members.push_back(Keyed("items", Listed(Each(value, node.path))));
  }

  void AdditionalItems(Node& node, const Json& value) {
    Expect(!ItemsAt(node.schema, "items").empty(), node.path, "has no effect unless `items` is a list");
    Rest(node, value);
  }

  // "Not an array whose items all fail."
  void Contains(Node& node, const Json& value) {
    const std::string none = Keyed("items", Only("not", Translate(value, node.path)));
    node.all_of.push_back(Only("not", Braced({R"("type":["array"])", none})));
  }

  // The validator keeps each subschema's whole path, and compares it with every other.
  std::string TranslateUnder(const Json& name, const Json& schema, const std::string& parent) {
    nested_name_bytes_ += name.GetStringLength();
    Expect(nested_name_bytes_ <= kNestedNameBytesMax, parent,
           absl::StrCat("a property's name, with those around it, is over ", kNestedNameBytesMax, " bytes"));
    std::string text = Translate(schema, Below(parent, TextOf(name)));
    nested_name_bytes_ -= name.GetStringLength();
    return text;
  }

  std::string EachMember(const Json& map, const std::string& path) {
    std::vector<std::string> members;
    if (!Expect(map.IsObject(), path, "expected a map of schemas")) return "{}";
    for (const auto& member : map.GetObject()) {
      members.push_back(Keyed(TextOf(member.name), TranslateUnder(member.name, member.value, path)));
    }
    return Braced(members);
  }

  void Properties(Node& node, const Json& value) { node.Put(EachMember(value, node.path)); }

  void PatternProperties(Node& node, const Json& value) {
    Properties(node, value);
    for (const auto& member : MembersAt(node.schema, node.key)) ExpectPattern(member.name, node.path);
    // The validator lets a schema in `additionalProperties` excuse a member that fails these.
    const Json* rest = Find(node.schema, "additionalProperties");
    if (rest != nullptr && rest->IsObject()) node.all_of.push_back(Only(node.key, EachMember(value, node.path)));
  }

  void Rest(Node& node, const Json& value) { node.Put(FlagOrSchema(value, node.path)); }

  bool ExpectNames(const Json& value, std::string_view path) {
    required_names_ += value.IsArray() ? value.Size() : 0;
    Expect(required_names_ <= kRequiredNamesMax, path,
           absl::StrCat("more than ", kRequiredNamesMax, " required names"));
    return Expect(value.IsArray() && value.Size() <= kSubschemasMax &&
                      std::ranges::all_of(value.GetArray(), [](const Json& name) { return name.IsString(); }),
                  path, "expected a list of property names, beside `properties`");
  }

  // The validator takes the names in `required` and `dependencies` for declared properties, unless they stand apart.
  void Required(Node& node, const Json& value) {
    if (!ExpectNames(value, node.path)) return;
    const Json* properties = Find(node.schema, "properties");
    const auto declared = [properties](const Json& name) { return properties && Find(*properties, TextOf(name)); };
    node.PutApartIf(node.Has("additionalProperties") && !std::ranges::all_of(value.GetArray(), declared),
                    Keyed("required", Serialize(value)));
  }

  void Dependencies(Node& node, const Json& value) {
    if (!Expect(value.IsObject(), node.path, "expected a map from property names")) return;
    std::vector<std::string> members;
    for (const auto& [name, needs] : value.GetObject()) {
      const std::string path = Below(node.path, TextOf(name));
      const bool is_list = needs.IsArray() && ExpectNames(needs, path) && MayEnter(Json(true), path);
      members.push_back(
          Keyed(TextOf(name), is_list ? Only("required", Serialize(needs)) : TranslateUnder(name, needs, node.path)));
    }
    node.all_of.push_back(Only("dependencies", Braced(members)));
  }

  void AllOf(Node& node, const Json& value) {
    std::ranges::move(Each(value, node.path), std::back_inserter(node.all_of));
  }
  void Alternatives(Node& node, const Json& value) { node.Put(Listed(Each(value, node.path))); }
  void Not(Node& node, const Json& value) { node.Put(Translate(value, node.path)); }

  // "Either the condition fails, or `then` holds", and the reverse for `else`.
  void If(Node& node, const Json& value) {
    Expect(node.Has("then") || node.Has("else"), node.path, "has no effect without `then` or `else`");
    for (const std::string_view key : {"then", "else"}) {
      const Json* branch = Find(node.schema, key);
      if (branch == nullptr) continue;
      const std::string condition = Translate(value, node.path);
      node.all_of.push_back(Only("anyOf", Listed({Translate(*branch, Below(node.parent, key)),
                                                  key == "then" ? Only("not", condition) : condition})));
    }
  }

  void Branch(Node& node, const Json&) { Expect(node.Has("if"), node.path, "has no effect without `if`"); }

  void Reference(Node& node, const Json&) {
    const std::string_view target = TextAt(node.schema, "$ref");
    if (!Expect(target == "#" || target.starts_with("#/"), node.path,
                "expected a place in this schema, such as \"#/$defs/item\", in quotes; nothing is fetched")) {
      return;
    }
    // People rarely percent-encode, and the pointer's URI form would insist on it even for `$`.
    const std::string_view written = target.contains('%') ? target : target.substr(1);
    const std::string text =
        written.starts_with('#') ? absl::StrReplaceAll(written, {{"$", "%24"}}) : std::string(written);
    const rapidjson::Pointer pointer(text.data(), text.size());
    const Json* schema = pointer.IsValid() ? pointer.Get(root_) : nullptr;
    if (Expect(schema != nullptr, node.path, absl::StrCat("there is nothing at ", target))) {
      node.all_of.push_back(Translate(*schema, std::string(target.substr(1))));
    }
  }

  void Id(Node& node, const Json& value) {
    Expect(&node.schema == &root_ && value.IsString(), node.path,
           "is supported only as text at the top; a property of this name belongs under `properties`");
  }

  const Json& root_;
  std::vector<const Json*> open_;
  int subschemas_ = 0;
  std::size_t written_ = 0;
  std::size_t nested_name_bytes_ = 0;
  std::size_t required_names_ = 0;
  PatternTally patterns_;
  absl::Status status_;
};

}  // namespace

absl::StatusOr<JsonDocument> ToDraft4(std::string_view schema) {
  if (schema.size() > kSchemaBytesMax) {
    return absl::InvalidArgumentError(absl::StrCat("schema: larger than ", kSchemaBytesMax, " bytes"));
  }
  absl::StatusOr<JsonDocument> given = ParseJson(schema);
  RETURN_IF_ERROR(While("schema", given.status()));
  MakeWholeNumbersIntegers(*given);
  Translator translator(*given);
  const std::string translated = translator.Translate(*given, "");
  RETURN_IF_ERROR(translator.status());
  return ParseJson(translated);
}

}  // namespace oncelog::catalog
