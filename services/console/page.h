// The page's files, and what it needs to know of the install.
#pragma once

#include "config/config.h"
#include "console/answer.h"

namespace oncelog::console {

http::Response ServeAsset(std::string_view path);

// Holds no secret.
Json DescribeInstall(const config::Config& config);
Json DescribeWriteKeys(const config::Config& config);

}  // namespace oncelog::console
