#include "cli/services.h"

#include <array>

#include "access/service.h"
#include "admin/api.h"
#include "aggregate/service.h"
#include "archiver/service.h"
#include "console/service.h"
#include "fanout/service.h"
#include "filter/service.h"
#include "flow/service.h"
#include "monitor/service.h"
#include "registry/service.h"
#include "replayer/replayer.h"
#include "strategy/service.h"

namespace oncelog::cli {

std::span<const ServiceKind> AllServices() {
  static constexpr auto kServices = std::to_array<ServiceKind>({
      {"access", access::Start, "Accept events and ship them to Kafka"},
      {"fanout", fanout::Start, "Split events by name, on Kafka"},
      {"flow", flow::Start, "Select each flow's events, on Kafka", true},
      {"filter", filter::Start, "Drop duplicates and write the queues, on Kafka", true},
      {"strategy", strategy::Start, "Serve the gRPC feed of events as they arrive", false, false},
      {"monitor", monitor::Start, "Watch rates, trace VIPs and pick grey cohorts, on Kafka"},
      {"archive", archiver::Start, "Write a queue to Parquet files, on Kafka"},
      {"aggregate", aggregate::Start, "Keep running counts of the queues, on Kafka", false, true, true},
      {"results", aggregate::StartResults},
      {"console", console::Start, "Serve the web console, on Kafka", false, true, true},
      {"replayer", replayer::Start},
      {"registry", registry::Start},
      {"admin", admin::Start},
  });
  return kServices;
}

std::vector<ServiceKind> ServicesOf(const ServiceKind& kind) {
  std::vector<ServiceKind> kinds = {kind};
  for (const ServiceKind& other : AllServices()) {
    if (kind.answers_queries && other.summary.empty()) kinds.push_back(other);
  }
  return kinds;
}

}  // namespace oncelog::cli
