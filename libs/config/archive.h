#pragma once

#include <string>

namespace oncelog::config {

struct Archive {
  std::string flow;

  friend bool operator==(const Archive&, const Archive&) = default;
};

}  // namespace oncelog::config
