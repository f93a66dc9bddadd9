// Who may follow the disk log, which holds every event of every source.
#pragma once

#include <optional>
#include <string>

#include "config/config.h"

namespace oncelog::config {

// Random, and known to this process alone.
const std::string& OwnFollowToken();

// What access asks of a follower. An empty text: nothing. No text: the log is not served.
std::optional<std::string> FollowToken(const Config& config, bool standalone);

}  // namespace oncelog::config
