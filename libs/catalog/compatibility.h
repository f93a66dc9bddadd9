// Internal to this library.
#pragma once

#include <string>
#include <vector>

#include "catalog/dom.h"

namespace oncelog::catalog {

// Why code that sends events under `before` might not do under `after`, both from ToDraft4. Empty if it will. Where
// that cannot be told, the answer is that it might not. `path` names the value that the schemas describe.
std::vector<std::string> FindBreaks(const Json& before, const Json& after, const std::string& path);

}  // namespace oncelog::catalog
