#include "catalog/file.h"

#include <ranges>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "catalog/forms.h"
#include "catalog/yaml.h"

namespace oncelog::catalog {
namespace {

// Leaves out what is empty or goes without saying.
absl::StatusOr<JsonDocument> Brief(const std::string& json) {
  ASSIGN_OR_RETURN(JsonDocument object, ParseJson(json));
  for (auto member = object.MemberBegin(); member != object.MemberEnd();) {
    const Json& value = member->value;
    const bool empty = value.IsNull() || value == "" || (member->name == "priority" && value == "normal") ||
                       (member->name == "names" && value.ObjectEmpty());
    member = empty ? object.EraseMember(member) : member + 1;
  }
  return object;
}

}  // namespace

absl::StatusOr<Change> ReadFile(const std::string& yaml) {
  ASSIGN_OR_RETURN(const JsonDocument file, ParseYaml(yaml));
  RETURN_IF_ERROR(ExpectKeys(file, {"events", "policy"}));
  if (const Json* events = Find(file, "events"); events && !events->IsArray() && !events->IsNull()) {
    return absl::InvalidArgumentError("events: expected a list, with `- name:` before each event's name");
  }
  Change change;
  std::vector<std::string> mistakes;
  for (const auto& [index, event] : ItemsAt(file, "events") | std::views::enumerate) {
    if (absl::StatusOr<Definition> definition = ReadDefinition(event); definition.ok()) {
      change.puts.push_back(*std::move(definition));
    } else {
      const Json* name = Find(event, "name");
      mistakes.emplace_back(
          While(name ? Excerpt(*name) : absl::StrCat("event ", index + 1), definition.status()).message());
    }
  }
  if (const Json* json = Find(file, "policy"); json && !json->IsNull()) {
    const absl::StatusOr<Policy> policy = ReadPolicy(*json);
    if (!policy.ok()) mistakes.emplace_back(While("policy", policy.status()).message());
    change.policy = policy.value_or(Policy());
  }
  if (!mistakes.empty()) return absl::InvalidArgumentError(absl::StrJoin(mistakes, "\n"));
  return change;
}

absl::StatusOr<std::string> WriteFile(const Snapshot& snapshot) {
  JsonDocument file(rapidjson::kObjectType);
  auto& allocator = file.GetAllocator();
  ASSIGN_OR_RETURN(const JsonDocument policy, Brief(JsonOf(snapshot.policy.policy)));
  file.AddMember("policy", Json(policy, allocator), allocator);
  Json events(rapidjson::kArrayType);
  for (const auto& [name, revision] : snapshot.events) {
    ASSIGN_OR_RETURN(const JsonDocument event, Brief(JsonOf(revision->definition)));
    events.PushBack(Json(event, allocator), allocator);
  }
  file.AddMember("events", events, allocator);
  return ToYaml(file);
}

}  // namespace oncelog::catalog
