#pragma once

#include <string>
#include <string_view>

#include "config/config.h"
#include "post/poster.h"

namespace oncelog::post {

// The way to the batch route of the access at `url` or, if that is empty, of the one that `config` describes.
absl::StatusOr<Poster::Options> ToAccess(const config::Config& config, std::string_view url, std::string ca_file);

}  // namespace oncelog::post
