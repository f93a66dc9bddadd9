#include "catalog/forms.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/json.h"
#include "catalog/json_form.h"
#include "config/values.h"

namespace oncelog::catalog {
namespace {

// Null counts as left out.
const Json* Given(const Json& object, std::string_view key) {
  const Json* value = Find(object, key);
  return value != nullptr && !value->IsNull() ? value : nullptr;
}

absl::Status Expected(std::string_view key, const Json& given, std::string_view allowed) {
  return absl::InvalidArgumentError(absl::StrCat(key, ": ", Excerpt(given), " is not allowed; expected ", allowed));
}

absl::Status ReadText(const Json& object, std::string_view key, std::string& target) {
  const Json* value = Given(object, key);
  if (value == nullptr) return absl::OkStatus();
  if (!value->IsString() && !value->IsUint64()) return Expected(key, *value, "text; put it in quotes");
  target = value->IsString() ? std::string(TextOf(*value)) : Serialize(*value);
  return absl::OkStatus();
}

template <class Word>
absl::Status ReadWord(const Json& object, std::string_view key, std::span<const std::string_view> words, Word& target) {
  const Json* value = Given(object, key);
  if (value == nullptr) return absl::OkStatus();
  const auto found = std::ranges::find_if(words, std::bind_front(absl::EqualsIgnoreCase, TextAt(object, key)));
  if (found == words.end()) return Expected(key, *value, absl::StrJoin(words, ", "));
  target = static_cast<Word>(found - words.begin());
  return absl::OkStatus();
}

// What `json` leaves out stays as in `throttle`.
absl::StatusOr<Throttle> ReadThrottle(const Json& json, Throttle throttle) {
  if (const Json* delay = Given(json, "delay")) {
    const std::string_view text = *delay == 0 ? "0s" : TextAt(json, "delay");
    const absl::StatusOr<Duration> parsed = config::ParseDuration(text, 0s, kDelayMax);
    if (!parsed.ok()) return Expected("delay", *delay, parsed.status().message());
    throttle.delay = *parsed;
  }
  if (const Json* rate = Given(json, "sample_rate")) {
    if (!rate->IsNumber() || rate->GetDouble() < 0 || rate->GetDouble() > 1) {
      return Expected("sample_rate", *rate, "a number from 0 to 1");
    }
    throttle.sample_rate = rate->GetDouble();
  }
  return throttle;
}

std::string MembersOf(const Throttle& throttle) {
  return absl::StrCat(R"("delay":")", throttle.delay == 0s ? "0s" : config::FormatDuration(throttle.delay),
                      R"(","sample_rate":)", Serialize(Json(throttle.sample_rate)));
}

std::string MembersOf(const Stamp& stamp) {
  return absl::StrCat(R"("revision":)", stamp.revision, R"(,"time":")", FormatTime(stamp.time), R"(","author":)",
                      JsonString(stamp.author), R"(,"forced":)", stamp.forced ? "true" : "false");
}

}  // namespace

absl::Status ExpectKeys(const Json& json, std::initializer_list<std::string_view> keys) {
  if (!json.IsObject()) return absl::InvalidArgumentError("expected a map with the keys " + absl::StrJoin(keys, ", "));
  for (const auto& member : json.GetObject()) {
    if (std::ranges::contains(keys, TextOf(member.name))) continue;
    return absl::InvalidArgumentError(
        absl::StrCat("unknown key ", Excerpt(member.name), "; expected ", absl::StrJoin(keys, ", ")));
  }
  return absl::OkStatus();
}

absl::StatusOr<Definition> ReadDefinition(const Json& json) {
  RETURN_IF_ERROR(ExpectKeys(json, {"name", "owner", "description", "state", "priority", "schema"}));
  if (Given(json, "name") == nullptr) return absl::InvalidArgumentError("name is missing");
  Definition definition;
  RETURN_IF_ERROR(ReadText(json, "name", definition.name));
  RETURN_IF_ERROR(ReadText(json, "owner", definition.owner));
  RETURN_IF_ERROR(ReadText(json, "description", definition.description));
  RETURN_IF_ERROR(ReadWord(json, "state", kStateNames, definition.state));
  RETURN_IF_ERROR(ReadWord(json, "priority", kPriorityNames, definition.priority));
  if (const Json* schema = Given(json, "schema")) definition.schema = Serialize(*schema);
  return definition;
}

absl::StatusOr<Policy> ReadPolicy(const Json& json) {
  RETURN_IF_ERROR(ExpectKeys(json, {"delay", "sample_rate", "names"}));
  Policy policy;
  ASSIGN_OR_RETURN(policy.low, ReadThrottle(json, {}));
  if (const Json* names = Given(json, "names"); names && !names->IsObject()) {
    return Expected("names", *names, "a map from event names");
  }
  for (const auto& [name, own] : MembersAt(json, "names")) {
    RETURN_IF_ERROR(While(TextOf(name), ExpectKeys(own, {"delay", "sample_rate"})));
    const absl::StatusOr<Throttle> throttle = ReadThrottle(own, policy.low);
    RETURN_IF_ERROR(While(TextOf(name), throttle.status()));
    policy.names.emplace(TextOf(name), *throttle);
  }
  return policy;
}

std::string JsonOf(const Definition& definition) {
  return absl::StrCat(R"({"name":)", JsonString(definition.name), R"(,"owner":)", JsonString(definition.owner),
                      R"(,"description":)", JsonString(definition.description), R"(,"state":")",
                      kStateNames[std::to_underlying(definition.state)], R"(","priority":")",
                      kPriorityNames[std::to_underlying(definition.priority)], R"(","schema":)",
                      definition.schema.empty() ? "null" : definition.schema, "}");
}

std::string JsonOf(const Policy& policy) {
  const auto add = [](std::string* out, const auto& own) {
    absl::StrAppend(out, JsonString(own.first), ":{", MembersOf(own.second), "}");
  };
  return absl::StrCat("{", MembersOf(policy.low), R"(,"names":{)", absl::StrJoin(policy.names, ",", add), "}}");
}

absl::StatusOr<Definition> DefinitionFromJson(std::string_view json) {
  ASSIGN_OR_RETURN(const JsonDocument document, ParseJson(json));
  return ReadDefinition(document);
}

absl::StatusOr<Policy> PolicyFromJson(std::string_view json) {
  ASSIGN_OR_RETURN(const JsonDocument document, ParseJson(json));
  return ReadPolicy(document);
}

std::string ToJson(const Revision& revision) {
  return absl::StrCat("{", MembersOf(revision.stamp), R"(,"removed":)", revision.removed ? "true" : "false",
                      R"(,"definition":)", JsonOf(revision.definition), "}");
}

std::string ToJson(const PolicyRevision& revision) {
  return absl::StrCat("{", MembersOf(revision.stamp), R"(,"policy":)", JsonOf(revision.policy), "}");
}

}  // namespace oncelog::catalog
