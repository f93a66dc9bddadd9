#include "catalog/records.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "catalog/forms.h"
#include "catalog/json_form.h"

namespace oncelog::catalog {
namespace {

constexpr char kRecordVersion = 1;

bool FlagAt(const Json& json, std::string_view key) {
  const Json* flag = Find(json, key);
  return flag != nullptr && flag->IsTrue();
}

absl::StatusOr<Stored> ReadStored(std::string_view text) {
  ASSIGN_OR_RETURN(const JsonDocument json, ParseJson(text));
  const Json* revision = Find(json, "revision");
  const std::optional<WallTime> time = ParseRfc3339(TextAt(json, "time"));
  if (revision == nullptr || !revision->IsInt64() || !time) return absl::InvalidArgumentError("no revision or time");
  const Stamp stamp{revision->GetInt64(), *time, std::string(TextAt(json, "author")), FlagAt(json, "forced")};
  if (const Json* definition = Find(json, "definition")) {
    ASSIGN_OR_RETURN(Definition read, ReadDefinition(*definition));
    return Revision{std::move(read), stamp, FlagAt(json, "removed")};
  }
  const Json* policy = Find(json, "policy");
  if (policy == nullptr) return absl::InvalidArgumentError("no definition or policy");
  ASSIGN_OR_RETURN(Policy read, ReadPolicy(*policy));
  return PolicyRevision{std::move(read), stamp};
}

}  // namespace

std::string Encode(const Stored& stored) {
  return kRecordVersion + std::visit([](const auto& revision) { return ToJson(revision); }, stored);
}

absl::StatusOr<Stored> Decode(std::string_view value) {
  if (!value.starts_with(kRecordVersion)) {
    return absl::UnimplementedError("a record of the catalog is not of version 1; a newer oncelog may have written it");
  }
  absl::StatusOr<Stored> stored = ReadStored(value.substr(1));
  if (stored.ok()) return stored;
  return absl::DataLossError(absl::StrCat("a record of the catalog is damaged: ", stored.status().message()));
}

void Fold(const Stored& stored, Snapshot& snapshot) {
  const auto* revision = std::get_if<Revision>(&stored);
  if (revision == nullptr) {
    snapshot.policy = std::get<PolicyRevision>(stored);
    return;
  }
  const Definition& definition = revision->definition;
  if (revision->removed) {
    snapshot.events.erase(definition.name);
    return;
  }
  snapshot.events[definition.name] = std::make_shared<const Revision>(*revision);
  if (!definition.schema.empty() || definition.state >= State::kDeprecated)
    snapshot.ever_checked.insert(definition.name);
}

std::string EncodeTraffic(const Snapshot& snapshot) {
  std::string bytes = Encode(snapshot.policy);
  for (const auto& [name, revision] : snapshot.events) {
    const Priority priority = revision->definition.priority;
    if (priority == Priority::kNormal) continue;
    absl::StrAppend(&bytes, "\n", Encode(Revision{.definition = {.name = name, .priority = priority}}));
  }
  return bytes;
}

absl::StatusOr<Snapshot> DecodeTraffic(std::string_view bytes) {
  Snapshot snapshot;
  for (const std::string_view line : absl::StrSplit(bytes, '\n')) {
    ASSIGN_OR_RETURN(const Stored stored, Decode(line));
    Fold(stored, snapshot);
  }
  return snapshot;
}

}  // namespace oncelog::catalog
