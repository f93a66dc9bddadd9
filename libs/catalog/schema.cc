#include "catalog/schema.h"

#include <rapidjson/schema.h>
#include <re2/re2.h>

#include <algorithm>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "catalog/draft4.h"
#include "catalog/effort.h"
#include "catalog/pattern.h"

namespace oncelog::catalog {
namespace {

// A type of our own, so that the specializations below touch no other user of RapidJSON.
struct SchemaHeap : rapidjson::CrtAllocator {};
using SchemaTree = rapidjson::GenericSchemaDocument<Json, SchemaHeap>;
using SchemaRegex = rapidjson::internal::GenericRegex<rapidjson::UTF8<>, SchemaHeap>;

// Of the event that this thread is checking. The validator hands its patterns nothing but the text.
Allowance& PresentAllowance() {
  thread_local Allowance allowance;
  return allowance;
}

}  // namespace
}  // namespace oncelog::catalog

// RE2 stands in for RapidJSON's own patterns, which lack \d and \w, stop at a NUL, and overflow the stack on (a*)*.
template <>
class rapidjson::internal::GenericRegex<rapidjson::UTF8<>, oncelog::catalog::SchemaHeap> {
 public:
  GenericRegex(const char* source, oncelog::catalog::SchemaHeap*)
      : pattern_(oncelog::catalog::CompilePattern(source).value_or(nullptr)) {}

  bool IsValid() const { return pattern_ != nullptr; }
  bool Search(std::string_view text) const { return oncelog::catalog::PresentAllowance().Search(*pattern_, text); }

 private:
  std::shared_ptr<const RE2> pattern_;
};

template <>
bool rapidjson::internal::Schema<oncelog::catalog::SchemaTree>::IsPatternMatch(
    const oncelog::catalog::SchemaRegex* pattern, const char* str, SizeType length) {
  return pattern->Search({str, length});
}

// The validator searches all subschemas with this after each value, and then drops the result.
template <>
oncelog::catalog::SchemaTree::PointerType oncelog::catalog::SchemaTree::GetPointer(const SchemaType*) const {
  return {};
}

namespace oncelog::catalog {
namespace {

using Fault = rapidjson::GenericValue<rapidjson::UTF8<>, rapidjson::CrtAllocator>;
using Validator = rapidjson::GenericSchemaValidator<SchemaTree>;

constexpr std::size_t kViolationsMax = 10;
constexpr std::size_t kShownKeyBytesMax = 128;
// The validator compares every item with every other.
constexpr std::size_t kUniqueItemsMax = 5000;

std::string_view FaultText(const Fault& string) { return {string.GetString(), string.GetStringLength()}; }

std::string PathOf(std::span<const std::string> keys) {
  std::string path;
  for (const std::string& key : keys) path = Below(path, key.size() <= kShownKeyBytesMax ? key : "...");
  return path;
}

std::string Demand(std::string_view rule, const Json& schema) {
  static constexpr auto kPhrases = std::to_array<std::array<std::string_view, 3>>({
      {"enum", "must be one of ", ""},
      {"format", "must have the format ", ""},
      {"pattern", "must match ", ""},
      {"minimum", "must be at least ", ""},
      {"maximum", "must be at most ", ""},
      {"multipleOf", "must be a multiple of ", ""},
      {"minLength", "must have at least ", " characters"},
      {"maxLength", "must have at most ", " characters"},
      {"minItems", "must have at least ", " items"},
      {"maxItems", "must have at most ", " items"},
      {"minProperties", "must have at least ", " properties"},
      {"maxProperties", "must have at most ", " properties"},
  });
  if (rule == "exclusiveMinimum") return "must be above " + Excerpt(*Find(schema, "minimum"));
  if (rule == "exclusiveMaximum") return "must be below " + Excerpt(*Find(schema, "maximum"));
  if (rule == "type") {
    const auto add = [](std::string* out, const Json& type) { *out += TextOf(type); };
    return "must be of type " + absl::StrJoin(ItemsAt(schema, rule), " or ", add);
  }
  for (const auto& [keyword, before, after] : kPhrases) {
    if (keyword == rule) return absl::StrCat(before, Excerpt(*Find(schema, rule)), after);
  }
  if (rule == "required") return "is required";
  if (rule == "uniqueItems") return "must not have an item twice";
  if (rule == "additionalItems") return "has too many items";
  if (rule == "anyOf") return "must match one of the alternatives";
  if (rule == "oneOf") return "must match exactly one of the alternatives";
  return "is not allowed";
}

// The validator's first error. `allOf` and `dependencies` only wrap the real one.
class Finding {
 public:
  Finding(const Fault& errors, const Json& tree) {
    const Fault& fault = Unwrap(errors);
    const std::string_view instance = FaultText(fault["instanceRef"]);
    const rapidjson::Pointer pointer(instance.data(), instance.size());
    for (const auto& token : std::span(pointer.GetTokens(), pointer.GetTokenCount())) {
      keys_.emplace_back(token.name, token.length);
    }
    if (rule_ == "additionalProperties") keys_.emplace_back(FaultText(fault["disallowed"]));
    if (rule_ == "required") {
      for (const Fault& name : fault["missing"].GetArray()) missing_.emplace_back(FaultText(name));
    }
    const std::string_view place = FaultText(fault["schemaRef"]);
    const Json& schema = *rapidjson::Pointer(place.data(), place.size()).Get(tree);
    if (rule_ == "pattern" && Find(schema, "format") != nullptr) rule_ = "format";
    for (const char* exclusive : {"exclusiveMinimum", "exclusiveMaximum"}) {
      if (fault.HasMember(exclusive)) rule_ = exclusive;
    }
    message_ = Demand(rule_, schema);
  }

  // The top-level member at fault; null if it is the value as a whole.
  const std::string* member() const { return keys_.empty() ? nullptr : &keys_.front(); }

  // `removed` are the members that were taken out to see what else is wrong, so their absence proves nothing.
  void Report(const std::set<std::string>& removed, std::vector<Violation>& violations) const {
    const std::string path = PathOf(keys_);
    if (missing_.empty() && (member() != nullptr || removed.empty())) violations.emplace_back(path, rule_, message_);
    for (const std::string& name : missing_) {
      if (violations.size() >= kViolationsMax || (member() == nullptr && removed.contains(name))) continue;
      violations.emplace_back(path + PathOf({&name, 1}), rule_, message_);
    }
  }

 private:
  const Fault& Unwrap(const Fault& errors) {
    const auto& [keyword, found] = *errors.MemberBegin();
    const Fault& fault = found.IsArray() ? *found.Begin() : found;
    rule_ = FaultText(keyword);
    if (rule_ == "dependencies") return Unwrap(fault["errors"].MemberBegin()->value);
    if (rule_ != "allOf") return fault;
    const auto parts = fault["errors"].GetArray();
    return Unwrap(*std::ranges::find_if(parts, [](const Fault& part) { return !part.ObjectEmpty(); }));
  }

  std::string rule_;
  std::string message_;
  std::vector<std::string> keys_;
  std::vector<std::string> missing_;
};

// With a start below the root, RapidJSON compiles only real subschemas, and not the objects inside an `enum`.
JsonDocument Wrapped(const Json& draft4) {
  JsonDocument tree(rapidjson::kObjectType);
  tree.AddMember("schema", Json(draft4, tree.GetAllocator()), tree.GetAllocator());
  return tree;
}

class CompiledSchema final : public Schema {
 public:
  explicit CompiledSchema(const Json& draft4)
      : tree_(Wrapped(draft4)),
        compiled_(tree_, nullptr, 0, nullptr, nullptr, SchemaTree::PointerType("/schema")),
        weight_(WeightOf(draft4)),
        compares_items_(Serialize(draft4).contains(R"("uniqueItems":true)")) {}

  std::vector<Violation> Check(std::string_view json) const override {
    JsonDocument value;
    value.Parse<rapidjson::kParseFullPrecisionFlag>(json.data(), json.size());
    if (value.HasParseError()) return {{"", "limit", "has a number or text that cannot be read"}};
    if (MakeWholeNumbersIntegers(value) > kUniqueItemsMax && compares_items_) {
      return {
          {"", "limit", absl::StrCat("has an array of over ", kUniqueItemsMax, " items, too long for uniqueItems")}};
    }
    return Validate(value);
  }

 private:
  // The validator's own mode for going on after an error reads through a null pointer when a type is wrong.
  std::vector<Violation> Validate(Json& value) const {
    std::vector<Violation> violations;
    std::set<std::string> removed;
    Allowance& allowance = PresentAllowance() = {};
    for (Validator validator(compiled_); violations.size() < kViolationsMax && allowance.Spend(weight_ * LoadOf(value));
         validator.Reset()) {
      if (value.Accept(validator) || allowance.ran_out()) break;
      const Finding finding(validator.GetError(), tree_);
      finding.Report(removed, violations);
      const std::string* member = finding.member();
      if (member == nullptr || !value.IsObject() || !removed.insert(*member).second) break;
      value.EraseMember(Json(rapidjson::StringRef(member->data(), member->size())));
    }
    if (violations.empty() && allowance.ran_out()) return {{"", "limit", "is too large to check with this schema"}};
    return violations;
  }

  JsonDocument tree_;
  SchemaTree compiled_;
  std::uint64_t weight_;
  bool compares_items_;
};

}  // namespace

absl::StatusOr<std::shared_ptr<const Schema>> Schema::Compile(std::string_view json) {
  ASSIGN_OR_RETURN(const JsonDocument draft4, ToDraft4(json));
  return std::make_shared<const CompiledSchema>(draft4);
}

}  // namespace oncelog::catalog
