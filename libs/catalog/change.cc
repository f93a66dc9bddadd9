#include "catalog/change.h"

#include <utf8_validity.h>

#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/json.h"
#include "catalog/compatibility.h"
#include "catalog/draft4.h"
#include "catalog/forms.h"
#include "catalog/json_form.h"
#include "event/entry.h"

namespace oncelog::catalog {
namespace {

constexpr std::size_t kMistakesShownMax = 50;
constexpr std::size_t kPolicyBytesMax = 512 * kKiB;

absl::Status CheckText(std::string_view key, std::string_view text, std::size_t bytes_max) {
  if (text.size() <= bytes_max && utf8_range::IsStructurallyValid(text)) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(key, ": expected UTF-8 text of at most ", bytes_max, " bytes"));
}

// A schema that says what `old` said keeps its text, and so makes no new revision.
absl::Status Normalize(Definition& definition, const Revision* old) {
  if (definition.name.empty()) return absl::InvalidArgumentError("name is empty");
  RETURN_IF_ERROR(CheckText("name", definition.name, event::kFieldBytesMax));
  RETURN_IF_ERROR(CheckText("owner", definition.owner, kKiB));
  RETURN_IF_ERROR(CheckText("description", definition.description, 16 * kKiB));
  if (absl::StripAsciiWhitespace(definition.schema).empty()) definition.schema.clear();
  const std::string_view old_schema = old ? std::string_view(old->definition.schema) : "";
  if (definition.schema.empty() || definition.schema == old_schema) return absl::OkStatus();
  RETURN_IF_ERROR(ToDraft4(definition.schema).status());
  ASSIGN_OR_RETURN(const JsonDocument schema, ParseJson(definition.schema));
  const absl::StatusOr<JsonDocument> before = ParseJson(old_schema);
  definition.schema = before.ok() && *before == schema ? std::string(old_schema) : Serialize(schema);
  // What is stored must be readable again, and it lies two levels down in its record.
  return While("schema", ParseJson(ToJson(Revision{.definition = definition})).status());
}

absl::Status CheckPolicy(const Policy& policy) {
  const std::string json = JsonOf(policy);
  RETURN_IF_ERROR(CheckText("as JSON", json, kPolicyBytesMax));
  return PolicyFromJson(json).status();
}

absl::Status Normalize(const Snapshot& snapshot, Change& change) {
  std::vector<std::string> mistakes;
  const auto note = [&mistakes](std::string_view where, const absl::Status& status) {
    if (!status.ok() && mistakes.size() < kMistakesShownMax) mistakes.emplace_back(While(where, status).message());
  };
  std::set<std::string_view> names;
  const auto note_name = [&](const std::string& name) {
    if (!names.insert(name).second) note(JsonString(name), absl::InvalidArgumentError("is listed twice"));
  };
  for (Definition& definition : change.puts) {
    note(JsonString(definition.name), Normalize(definition, snapshot.Find(definition.name)));
    note_name(definition.name);
  }
  std::ranges::for_each(change.removals, note_name);
  if (change.policy) note("policy", CheckPolicy(*change.policy));
  note("change", CheckText("author", change.author, kKiB));
  return mistakes.empty() ? absl::OkStatus() : absl::InvalidArgumentError(absl::StrJoin(mistakes, "\n"));
}

void ListChanges(const Json* before, const Json* after, const std::string& path, std::vector<std::string>& details) {
  if (before && after && *before == *after) return;
  if (!before || !after || !before->IsObject() || !after->IsObject()) {
    const auto shown = [](const Json* value) { return value && !value->IsNull() ? Excerpt(*value) : "(none)"; };
    details.push_back(absl::StrCat(path.substr(1), ": ", shown(before), " -> ", shown(after)));
    return;
  }
  for (const auto& [key, value] : after->GetObject()) {
    ListChanges(Find(*before, TextOf(key)), &value, Below(path, TextOf(key)), details);
  }
  for (const auto& [key, value] : before->GetObject()) {
    if (Find(*after, TextOf(key)) == nullptr) ListChanges(&value, nullptr, Below(path, TextOf(key)), details);
  }
}

std::vector<std::string> DetailsOf(const std::string& before_json, const std::string& after_json) {
  const absl::StatusOr<JsonDocument> before = ParseJson(before_json);
  const absl::StatusOr<JsonDocument> after = ParseJson(after_json);
  std::vector<std::string> details;
  if (before.ok() && after.ok()) ListChanges(&*before, &*after, "", details);
  return details;
}

bool IsProtected(const Definition& definition) {
  return (definition.state == State::kActive || definition.state == State::kDeprecated) && !definition.schema.empty();
}

std::vector<std::string> BreaksOf(const Definition& before, const Definition& after) {
  if (after.state == State::kRetired) {
    if (before.state != State::kActive) return {};
    return {"every event would be a violation; deprecate the name first"};
  }
  if (!IsProtected(before)) return {};
  if (after.state == State::kDraft) return {"a draft's schema is neither enforced nor protected"};
  if (after.schema.empty()) return {"the schema is removed"};
  if (after.schema == before.schema) return {};
  const absl::StatusOr<JsonDocument> old = ToDraft4(before.schema);
  if (!old.ok()) return {absl::StrCat("cannot read the present ", old.status().message())};
  return FindBreaks(*old, *ToDraft4(after.schema), Below("", SubjectOf(after.name)));
}

absl::Status CheckExpected(const Snapshot& snapshot, const Change& change, const std::string& name) {
  const auto expected = change.expected.find(name);
  const Revision* present = snapshot.Find(name);
  if (expected == change.expected.end() || expected->second == (present ? present->stamp.revision : 0)) {
    return absl::OkStatus();
  }
  return absl::AbortedError(absl::StrCat(JsonString(name), " has been changed by somebody else; read it again"));
}

std::vector<std::string> RemovalsOf(const Snapshot& snapshot, const Change& change) {
  if (!change.prune) return change.removals;
  std::set<std::string_view> kept;
  for (const Definition& definition : change.puts) kept.insert(definition.name);
  std::vector<std::string> names;
  for (const auto& [name, revision] : snapshot.events) {
    if (!kept.contains(name)) names.push_back(name);
  }
  return names;
}

std::vector<Difference> DifferencesOf(const Snapshot& snapshot, const Change& change) {
  using Kind = Difference::Kind;
  std::vector<Difference> differences;
  for (const Definition& definition : change.puts) {
    const Revision* old = snapshot.Find(definition.name);
    if (old == nullptr) {
      differences.emplace_back(Kind::kAdded, definition.name);
    } else if (old->definition != definition) {
      differences.emplace_back(Kind::kChanged, definition.name, DetailsOf(JsonOf(old->definition), JsonOf(definition)),
                               BreaksOf(old->definition, definition));
    }
  }
  for (const std::string& name : RemovalsOf(snapshot, change)) {
    const Revision* old = snapshot.Find(name);
    if (old == nullptr) continue;
    Difference& removal = differences.emplace_back(Kind::kRemoved, name);
    if (IsProtected(old->definition)) removal.breaks = {"its schema is in use; retire the name first"};
  }
  if (change.policy && *change.policy != snapshot.policy.policy) {
    differences.emplace_back(Kind::kChanged, "", DetailsOf(JsonOf(snapshot.policy.policy), JsonOf(*change.policy)));
  }
  return differences;
}

}  // namespace

absl::StatusOr<Outcome> Judge(const Snapshot& snapshot, Change& change) {
  RETURN_IF_ERROR(Normalize(snapshot, change));
  Outcome outcome{.differences = DifferencesOf(snapshot, change)};
  for (const Difference& difference : outcome.differences) {
    RETURN_IF_ERROR(CheckExpected(snapshot, change, difference.name));
    outcome.refused |= !difference.breaks.empty() && !change.force;
  }
  return outcome;
}

}  // namespace oncelog::catalog
