#include "monitor/service.h"

namespace oncelog::monitor {
namespace {

class Idle final : public runtime::Service {
  void Drain(SteadyTime /*deadline*/) override {}
};

}  // namespace

absl::StatusOr<std::unique_ptr<runtime::Service>> Start(const runtime::Context& /*context*/) {
  return std::make_unique<Idle>();
}

}  // namespace oncelog::monitor
