// Settings that several sections have.
#pragma once

#include <string>

namespace oncelog::config {

// Both are paths of PEM files, or both are empty.
struct Tls {
  std::string certificate;
  std::string key;
};

}  // namespace oncelog::config
