#include "catalog/compatibility.h"

#include <algorithm>
#include <array>
#include <set>

#include "absl/strings/str_cat.h"

namespace oncelog::catalog {
namespace {

constexpr int kComparisonsMax = 50'000;

// "number" stands for those that are not integers.
constexpr auto kValueKinds =
    std::to_array<std::string_view>({"null", "boolean", "object", "array", "string", "integer", "number"});

std::string_view KindOf(const Json& value) {
  if (value.IsNull()) return "null";
  if (value.IsBool()) return "boolean";
  if (value.IsObject()) return "object";
  if (value.IsArray()) return "array";
  if (value.IsString()) return "string";
  return value.IsDouble() ? "number" : "integer";
}

bool TypeAllows(const Json& schema, std::string_view kind) {
  const std::span<const Json> types = ItemsAt(schema, "type");
  return types.empty() || HasText(types, kind) || (kind == "integer" && HasText(types, "number"));
}

bool MayPass(const Json& schema, std::string_view kind) {
  const std::span<const Json> values = ItemsAt(schema, "enum");
  return TypeAllows(schema, kind) && (values.empty() || std::ranges::contains(values, kind, KindOf));
}

bool IsTrueAt(const Json& schema, std::string_view key) {
  const Json* flag = Find(schema, key);
  return flag != nullptr && flag->IsTrue();
}

// The subschema under `key`, where true and nothing mean "anything" and false means "nothing".
const Json& SchemaAt(const Json& schema, std::string_view key) {
  static const JsonDocument kAnything = *ParseJson("{}");
  static const JsonDocument kNothing = *ParseJson(R"({"not":{}})");
  const Json* found = Find(schema, key);
  if (found == nullptr || found->IsTrue()) return kAnything;
  if (found->IsFalse()) return kNothing;
  return *found;
}

bool AllowsNothing(const Json& schema) {
  const Json* opposite = Find(schema, "not");
  return opposite != nullptr && opposite->ObjectEmpty();
}

bool Alike(const Json* one, const Json* other) { return one && other ? *one == *other : one == other; }

// Keeps 64-bit integers exact.
long double NumberOf(const Json& number) {
  if (number.IsInt64()) return static_cast<long double>(number.GetInt64());
  return number.IsUint64() ? static_cast<long double>(number.GetUint64()) : number.GetDouble();
}

using Names = std::set<std::string_view>;

// The properties that `schema` declares, itself or in its parts and alternatives.
Names DeclaredBy(const Json& schema) {
  Names names;
  for (const auto& member : MembersAt(schema, "properties")) names.insert(TextOf(member.name));
  for (const std::string_view key : {"allOf", "anyOf", "oneOf"}) {
    for (const Json& part : ItemsAt(schema, key)) names.merge(DeclaredBy(part));
  }
  return names;
}

// What the comparisons of all the subschemas for one value share.
struct Place {
  std::string path;
  Names declared_before;
  int& budget;
};

std::vector<std::string> BreaksAt(const Json& before, const Json& after, std::string path, int& budget);

// One pair of subschemas.
class Comparison {
 public:
  Comparison(const Json& before, const Json& after, const Place& place)
      : before_(before), after_(after), place_(place) {}

  std::vector<std::string> Run() && {
    if (--place_.budget < 0) return {place_.path + ": too intricate to compare"};
    if (before_ == after_ || AllowsNothing(before_)) return {};
    if (AllowsNothing(after_)) return {place_.path + ": is no longer allowed"};
    if (const Json* only = OnlyPartOf(before_)) return Compare(*only, after_);
    if (const Json* only = OnlyPartOf(after_)) return Compare(before_, *only);
    CompareKeywords();
    if (!breaks_.empty() && FitsThroughItsParts()) return {};
    return std::move(breaks_);
  }

 private:
  // What a `$ref` with a description leaves.
  static const Json* OnlyPartOf(const Json& schema) {
    const std::span<const Json> parts = ItemsAt(schema, "allOf");
    return parts.size() == 1 && schema.MemberCount() == (Find(schema, "description") ? 2U : 1U) ? parts.data()
                                                                                                : nullptr;
  }

  std::vector<std::string> Compare(const Json& before, const Json& after) const {
    return Comparison(before, after, place_).Run();
  }
  bool Fits(const Json& before, const Json& after) const { return Compare(before, after).empty(); }
  void Add(std::vector<std::string> breaks) { std::ranges::move(breaks, std::back_inserter(breaks_)); }
  void Descend(const Json& before, const Json& after, std::string_view key) {
    Add(BreaksAt(before, after, Below(place_.path, key), place_.budget));
  }
  void Note(std::string_view what) { breaks_.push_back(absl::StrCat(place_.path, ": ", what)); }

  bool FitsThroughItsParts() const {
    const auto fits = [this](const Json& part) { return Fits(part, after_); };
    const auto all_fit = [&](std::string_view key) {
      return !ItemsAt(before_, key).empty() && std::ranges::all_of(ItemsAt(before_, key), fits);
    };
    return std::ranges::any_of(ItemsAt(before_, "allOf"), fits) || all_fit("anyOf") || all_fit("oneOf");
  }

  void CompareKeywords() {
    for (const std::string_view kind : kValueKinds) {
      if (!MayPass(before_, kind) || TypeAllows(after_, kind)) continue;
      Note(absl::StrCat("the type narrows to ", Serialize(*Find(after_, "type"))));
      break;
    }
    CompareEnum();
    CompareAlternatives();
    for (const Json& part : ItemsAt(after_, "allOf")) Add(Compare(before_, part));
    for (const std::string_view key : {"oneOf", "not", "dependencies"}) ExpectUnchanged(key);
    if (MayPass(before_, "integer") || MayPass(before_, "number")) CompareNumbers();
    if (MayPass(before_, "string")) {
      CompareSizes("Length");
      ExpectUnchanged(Find(after_, "format") ? "format" : "pattern");
    }
    if (MayPass(before_, "array")) CompareArrays();
    if (MayPass(before_, "object")) CompareObjects();
  }

  void ExpectUnchanged(std::string_view key) {
    const Json* now = Find(after_, key);
    if (now != nullptr && !Alike(Find(before_, key), now)) Note(absl::StrCat(key, " is new or changed"));
  }

  void CompareEnum() {
    const std::span<const Json> now = ItemsAt(after_, "enum");
    if (now.empty()) return;
    if (ItemsAt(before_, "enum").empty()) Note("only listed values are allowed now");
    std::set<std::string> kept;
    for (const Json& value : now) kept.insert(Serialize(value));
    for (const Json& value : ItemsAt(before_, "enum")) {
      if (!kept.contains(Serialize(value))) Note(absl::StrCat("the value ", Excerpt(value), " is no longer allowed"));
    }
  }

  void CompareAlternatives() {
    const std::span<const Json> now = ItemsAt(after_, "anyOf");
    const auto covered = [&](const Json& old) {
      return std::ranges::any_of(now, [&](const Json& branch) { return Fits(old, branch); });
    };
    const std::span<const Json> old = ItemsAt(before_, "anyOf");
    if (now.empty() || (!old.empty() && std::ranges::all_of(old, covered)) || covered(before_)) return;
    Note("anyOf no longer covers all that passed");
  }

  // `sign` is 1 for a lower bound and -1 for an upper one.
  void CompareBound(std::string_view key, std::string_view exclusive, int sign, const Json* implied = nullptr) {
    const Json* now = Find(after_, key);
    if (now == nullptr) return;
    const Json* old = Find(before_, key) ? Find(before_, key) : implied;
    const long double slack = old ? sign * (NumberOf(*old) - NumberOf(*now)) : -1;
    if (slack < 0 || (slack == 0 && IsTrueAt(after_, exclusive) && !IsTrueAt(before_, exclusive))) {
      Note(absl::StrCat(key, " tightens to ", Serialize(*now)));
    }
  }

  void CompareSizes(std::string_view of) {
    const Json zero(0);
    CompareBound(absl::StrCat("min", of), "", 1, &zero);
    CompareBound(absl::StrCat("max", of), "", -1);
  }

  void CompareNumbers() {
    CompareBound("minimum", "exclusiveMinimum", 1);
    CompareBound("maximum", "exclusiveMaximum", -1);
    const Json* old = Find(before_, "multipleOf");
    const Json* now = Find(after_, "multipleOf");
    const bool divides = old && now && old->IsUint64() && now->IsUint64() && old->GetUint64() % now->GetUint64() == 0;
    if (!divides) ExpectUnchanged("multipleOf");
  }

  static const Json& ItemSchema(const Json& schema, std::size_t index) {
    const std::span<const Json> first = ItemsAt(schema, "items");
    if (first.empty()) return SchemaAt(schema, "items");
    return index < first.size() ? first[index] : SchemaAt(schema, "additionalItems");
  }

  void CompareArrays() {
    CompareSizes("Items");
    ExpectUnchanged("uniqueItems");
    const std::size_t listed = std::max(ItemsAt(before_, "items").size(), ItemsAt(after_, "items").size());
    for (std::size_t index = 0; index <= listed; ++index) {
      Descend(ItemSchema(before_, index), ItemSchema(after_, index), index < listed ? std::to_string(index) : "*");
    }
  }

  void CompareObjects() {
    CompareSizes("Properties");
    for (const Json& name : ItemsAt(after_, "required")) {
      if (!HasText(ItemsAt(before_, "required"), TextOf(name))) {
        breaks_.push_back(Below(place_.path, TextOf(name)) + ": becomes required");
      }
    }
    if (!Alike(Find(before_, "patternProperties"), Find(after_, "patternProperties")))
      Note("patternProperties changes");
    CompareProperties();
    Descend(SchemaAt(before_, "additionalProperties"), SchemaAt(after_, "additionalProperties"), "*");
  }

  void CompareProperties() {
    // An undeclared name falls under `additionalProperties`, unless a pattern matches it.
    const bool has_patterns = Find(before_, "patternProperties") != nullptr;
    const Json anything(rapidjson::kObjectType);
    const Json& rest = has_patterns ? anything : SchemaAt(before_, "additionalProperties");
    for (const auto& [key, schema] : MembersAt(after_, "properties")) {
      const std::string_view name = TextOf(key);
      // To declare an optional property is how schemas grow, though somebody may be sending it unasked.
      if (rest.ObjectEmpty() && !has_patterns && !place_.declared_before.contains(name)) continue;
      const Json* old = Find(SchemaAt(before_, "properties"), name);
      Descend(old ? *old : rest, schema, name);
    }
    const Json& rest_now = SchemaAt(after_, "additionalProperties");
    for (const auto& [key, schema] : MembersAt(before_, "properties")) {
      if (rest_now.ObjectEmpty() || Find(SchemaAt(after_, "properties"), TextOf(key))) continue;
      Descend(schema, rest_now, TextOf(key));
    }
  }

  const Json& before_;
  const Json& after_;
  const Place& place_;
  std::vector<std::string> breaks_;
};

std::vector<std::string> BreaksAt(const Json& before, const Json& after, std::string path, int& budget) {
  const Place place{std::move(path), DeclaredBy(before), budget};
  std::vector<std::string> breaks = Comparison(before, after, place).Run();
  const Names declared_now = DeclaredBy(after);
  for (const std::string_view name : place.declared_before) {
    if (!declared_now.contains(name)) breaks.push_back(Below(place.path, name) + ": is removed");
  }
  return breaks;
}

}  // namespace

std::vector<std::string> FindBreaks(const Json& before, const Json& after, const std::string& path) {
  int budget = kComparisonsMax;
  std::vector<std::string> breaks = BreaksAt(before, after, path, budget);
  if (budget < 0) return {path + ": too intricate to compare"};
  return breaks;
}

}  // namespace oncelog::catalog
