#include "aggregate/service.h"
namespace oncelog::aggregate {
namespace {
struct Idle : runtime::Service {
  void Drain(SteadyTime) override {}
};
}  // namespace
absl::StatusOr<std::unique_ptr<runtime::Service>> Start(const runtime::Context&) { return std::make_unique<Idle>(); }
absl::StatusOr<std::unique_ptr<runtime::Service>> StartResults(const runtime::Context&) {
  return std::make_unique<Idle>();
}
}  // namespace oncelog::aggregate
