#pragma once

#include "archive/store.h"

namespace oncelog::archive {

absl::StatusOr<std::unique_ptr<Store>> OpenS3Store(std::string_view bucket_and_prefix, const config::S3& settings);

}  // namespace oncelog::archive
