#pragma once

#include <memory>

#include "runtime/service.h"

namespace oncelog::aggregate {

// Runs this copy's share of the tasks of every aggregate.
absl::StatusOr<std::unique_ptr<runtime::Service>> Start(const runtime::Context& context);

// Answers queries on the admin ports, whichever copies run the tasks.
absl::StatusOr<std::unique_ptr<runtime::Service>> StartResults(const runtime::Context& context);

}  // namespace oncelog::aggregate
