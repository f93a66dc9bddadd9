#include "topology/selection.h"

#include "config/join.h"

namespace oncelog::topology {

event::Selection NamesReadBy(const config::Flow& flow) {
  event::Selection names{.events = flow.selection.events};
  if (flow.join)
    names.events.insert(names.events.end(), flow.join->table.events.begin(), flow.join->table.events.end());
  return names;
}

}  // namespace oncelog::topology
