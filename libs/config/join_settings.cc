#include "condition/condition.h"
#include "config/join.h"
#include "config/settings.h"

namespace oncelog::config {

void DeclareJoin(Section& section, SharedRules& shared, Flow& flow) {
  if (flow.join)
    section.Refuse("into", "a flow has one join; put the next into a flow that reads this one with `from`");
  if (!flow.grey.empty()) section.Refuse("into", "a grey flow cannot join, since its input may have gaps");
  Join& join = flow.join.Emplace();
  const auto one_field = [](std::string_view text) -> absl::Status {
    const absl::StatusOr<condition::Path> path = condition::ParsePath(text);
    RETURN_IF_ERROR(While("a field", path.status()));
    const auto is_wild = [](const auto& step) { return std::holds_alternative<condition::EveryElement>(step); };
    return std::ranges::any_of(*path, is_wild) ? absl::InvalidArgumentError("a field without [*]") : absl::OkStatus();
  };
  shared.Selection(section, join.table);
  if (!section.Has("events")) join.table.events = {"$identify"};
  section.Text("table_key", join.table_key, one_field);
  section.Text("value", join.value, one_field);
  section.Text("key", join.key, one_field);
  section.Require("into");
  section.Text("into", join.into, one_field);
  section.Time("wait", join.wait, 0s, std::chrono::days(7));
  section.Time("history", join.history, 1s, std::chrono::days(3650));
}

}  // namespace oncelog::config
