#pragma once

#include <memory>

#include "runtime/service.h"

namespace oncelog::console {

absl::StatusOr<std::unique_ptr<runtime::Service>> Start(const runtime::Context& context);

}  // namespace oncelog::console
