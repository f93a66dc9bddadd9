#pragma once

#include <memory>

#include "runtime/service.h"

namespace oncelog::aggregate {

absl::StatusOr<std::unique_ptr<runtime::Service>> Start(const runtime::Context& context);
absl::StatusOr<std::unique_ptr<runtime::Service>> StartResults(const runtime::Context& context);

}  // namespace oncelog::aggregate
