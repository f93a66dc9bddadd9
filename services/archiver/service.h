#pragma once

#include <memory>

#include "runtime/service.h"

namespace oncelog::archiver {

// FailedPrecondition if `config` has no archive.
absl::Status CheckConfigured(const config::Config& config);

absl::StatusOr<std::unique_ptr<runtime::Service>> Start(const runtime::Context& context);

}  // namespace oncelog::archiver
