#pragma once

#include <map>
#include <string>

#include "base/clock.h"

namespace oncelog::config {

struct Webhook {
  std::string url;
  std::map<std::string, std::string> headers;
  std::string ca_file;  // Empty: the system's authorities.
  int batch = 500;      // The most events in one request.
  Duration timeout = 30s;

  friend bool operator==(const Webhook&, const Webhook&) = default;
};

}  // namespace oncelog::config
