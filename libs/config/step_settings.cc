#include "config/settings.h"

namespace oncelog::config {

void DeclareSteps(Section& section, const LoadOptions&, SharedRules& shared, Flow& flow) {
  section.Items("steps",
                [&](Section& step) { step.Child("join", [&](Section& join) { DeclareJoin(join, shared, flow); }); });
}

}  // namespace oncelog::config
