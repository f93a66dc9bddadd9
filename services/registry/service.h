#pragma once

#include <memory>

#include "runtime/service.h"

namespace oncelog::registry {

// Adds oncelog.v1.Catalog to the admin gRPC port.
absl::StatusOr<std::unique_ptr<runtime::Service>> Start(const runtime::Context& context);

}  // namespace oncelog::registry
