#include "config/join.h"
#include "config/settings.h"
#include "config/step_fields.h"

namespace oncelog::config {

void DeclareJoin(Section& section, SharedRules& shared, Flow& flow) {
  if (flow.join)
    section.Refuse("into", "a flow has one join; put the next into a flow that reads this one with `from`");
  if (!flow.grey.empty()) section.Refuse("into", "a grey flow cannot join, since its input may have gaps");
  Join& join = flow.join.Emplace();
  shared.Selection(section, join.table);
  if (!section.Has("events")) join.table.events = {"$identify"};
  section.Text("table_key", join.table_key, CheckOneField);
  section.Text("value", join.value, CheckOneField);
  section.Text("key", join.key, CheckOneField);
  section.Require("into");
  section.Text("into", join.into, CheckOneChangeableField);
  section.Time("wait", join.wait, 0s, std::chrono::days(7));
  section.Time("history", join.history, 1s, std::chrono::days(3650));
}

}  // namespace oncelog::config
