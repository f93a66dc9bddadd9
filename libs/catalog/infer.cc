#include "catalog/infer.h"

#include <map>
#include <memory>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/json.h"
#include "catalog/definition.h"
#include "catalog/dom.h"

namespace oncelog::catalog {
namespace {

// What lies beyond these is left open, so that the schema can always be registered.
constexpr int kInferredPlacesMax = 300;
constexpr int kInferredDepthMax = 8;
constexpr std::size_t kInferredKeyBytesMax = 64;

// All that the samples have had in one place.
class Seen {
 public:
  void Add(const Json& value, int depth, int& places_left) {
    types_.insert(TypeOf(value));
    if (depth == kInferredDepthMax) return;
    if (value.IsObject()) AddMembers(value, depth, places_left);
    if (!value.IsArray()) return;
    for (const Json& item : value.GetArray()) {
      if (items_ == nullptr && --places_left >= 0) items_ = std::make_unique<Seen>();
      if (items_ != nullptr) items_->Add(item, depth + 1, places_left);
    }
  }

  std::string ToSchema() const {
    if (types_.empty() || types_ == std::set<std::string_view>{"null"}) return "{}";
    const std::string types = absl::StrCat("\"", absl::StrJoin(types_, "\",\""), "\"");
    std::string schema = absl::StrCat(R"({"type":)", types_.size() == 1 ? types : "[" + types + "]");
    std::vector<std::string> properties;
    std::vector<std::string> required;
    for (const auto& [name, member] : members_) {
      properties.push_back(absl::StrCat(JsonString(name), ":", member->ToSchema()));
      if (member->in_objects_ == objects_) required.push_back(JsonString(name));
    }
    if (!properties.empty()) absl::StrAppend(&schema, R"(,"properties":{)", absl::StrJoin(properties, ","), "}");
    if (!required.empty()) absl::StrAppend(&schema, R"(,"required":[)", absl::StrJoin(required, ","), "]");
    if (items_ != nullptr) absl::StrAppend(&schema, R"(,"items":)", items_->ToSchema());
    return schema + "}";
  }

 private:
  // Never "integer": a price of 10 says nothing about the next one.
  static std::string_view TypeOf(const Json& value) {
    static constexpr auto kByType =
        std::to_array<std::string_view>({"null", "boolean", "boolean", "object", "array", "string", "number"});
    return kByType[value.GetType()];
  }

  void AddMembers(const Json& object, int depth, int& places_left) {
    ++objects_;
    for (const auto& [key, value] : object.GetObject()) {
      auto member = members_.find(TextOf(key));
      if (member == members_.end()) {
        if (key.GetStringLength() > kInferredKeyBytesMax || --places_left < 0) continue;
        member = members_.emplace(TextOf(key), std::make_unique<Seen>()).first;
      }
      Seen& seen = *member->second;
      if (std::exchange(seen.last_object_, objects_) != objects_) ++seen.in_objects_;  // A key may come twice.
      seen.Add(value, depth + 1, places_left);
    }
  }

  std::set<std::string_view> types_;
  std::map<std::string, std::unique_ptr<Seen>, std::less<>> members_;
  std::unique_ptr<Seen> items_;
  std::size_t objects_ = 0;
  std::size_t in_objects_ = 0;  // Of its parent's.
  std::size_t last_object_ = 0;
};

}  // namespace

std::string InferSchema(std::string_view name, std::span<const std::string> events) {
  const Json none(rapidjson::kObjectType);
  Seen seen;
  int places_left = kInferredPlacesMax;
  for (const std::string& event : events) {
    JsonDocument parsed;
    parsed.Parse<rapidjson::kParseFullPrecisionFlag>(event.data(), event.size());
    if (!parsed.IsObject()) continue;
    const Json* subject = &none;
    for (const auto& [key, value] : parsed.GetObject()) {
      if (TextOf(key) == SubjectOf(name)) subject = value.IsNull() ? &none : &value;
    }
    seen.Add(*subject, 0, places_left);
  }
  return seen.ToSchema();
}

}  // namespace oncelog::catalog
