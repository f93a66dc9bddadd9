// The catalog at one moment, a change to it, and what that change would do.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/status.h"
#include "catalog/definition.h"

namespace oncelog::catalog {

struct Snapshot {
  std::map<std::string, std::shared_ptr<const Revision>, std::less<>> events;  // Without the removed ones.
  std::set<std::string, std::less<>> ever_checked;  // The names whose events may carry an annotation.
  PolicyRevision policy;

  // Null for a name that is not registered.
  const Revision* Find(std::string_view name) const {
    const auto found = events.find(name);
    return found == events.end() ? nullptr : found->second.get();
  }
};

// All of it is made, or none.
struct Change {
  std::vector<Definition> puts;
  std::vector<std::string> removals;
  bool prune = false;  // Also removes every name that `puts` lacks.
  std::optional<Policy> policy;
  // Optional: the revision of a name that the editor has seen; 0 for "not registered".
  std::map<std::string, std::int64_t> expected;
  std::string author;
  bool force = false;
  bool dry_run = false;
};

struct Difference {
  enum class Kind : std::uint8_t { kAdded, kChanged, kRemoved };
  Kind kind = Kind::kChanged;
  std::string name;                  // Empty for the policy.
  std::vector<std::string> details;  // Such as `owner: "web" -> "growth"`.
  std::vector<std::string> breaks;   // Why events that pass today might not. Each needs `force`.
};

struct Outcome {
  std::vector<Difference> differences;  // Empty if the catalog is like that already.
  bool refused = false;                 // Something breaks and `force` is off, so nothing was changed.
};

// Also puts the schemas of `change` into the form in which they are stored.
//   InvalidArgument: a definition, schema or policy is not valid. The message has a line for each mistake.
//   Aborted: a name is not at its `expected` revision.
absl::StatusOr<Outcome> Judge(const Snapshot& snapshot, Change& change);

}  // namespace oncelog::catalog
