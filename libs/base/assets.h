// Files that the build puts inside the binary. `oncelog_assets` in cmake/Targets.cmake defines each function.
#pragma once

#include <span>
#include <string_view>

namespace oncelog::assets {

struct Asset {
  std::string_view path;
  std::string_view bytes;
};

std::span<const Asset> Console();
std::span<const Asset> BrowserSdk();
std::span<const Asset> StepRules();

}  // namespace oncelog::assets
