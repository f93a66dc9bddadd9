#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "runtime/service.h"

namespace oncelog::cli {

struct ServiceKind {
  std::string_view name;
  absl::StatusOr<std::unique_ptr<runtime::Service>> (*start)(const runtime::Context&);
  std::string_view summary;  // For --help. Empty: it has no subcommand.
  bool takes_only = false;   // Whether it has --only FLOW.
  bool uses_log = true;
  bool answers_queries = false;  // Whether its process also runs the kinds that have no subcommand.
};

// In the order in which they start, reload and drain: that of the events.
std::span<const ServiceKind> AllServices();
// What the subcommand of `kind` runs.
std::vector<ServiceKind> ServicesOf(const ServiceKind& kind);

}  // namespace oncelog::cli
