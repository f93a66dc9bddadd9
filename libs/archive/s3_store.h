#pragma once

#include "archive/store.h"

namespace oncelog::archive {

// The first call starts the AWS SDK.
absl::StatusOr<std::unique_ptr<Store>> OpenS3Store(std::string_view bucket_and_prefix, const config::S3& settings);

}  // namespace oncelog::archive
