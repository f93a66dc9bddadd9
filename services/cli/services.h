#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "runtime/service.h"

namespace oncelog::cli {

struct ServiceKind {
  std::string_view name;
  absl::StatusOr<std::unique_ptr<runtime::Service>> (*start)(const runtime::Context&);
  std::string_view summary;  // For --help. Empty: it has no subcommand, and runs only in `standalone`.
  bool takes_only = false;   // Whether it has --only FLOW.
  bool uses_log = true;
};

// In the order in which they start, reload and drain: that of the events.
std::span<const ServiceKind> AllServices();

}  // namespace oncelog::cli
