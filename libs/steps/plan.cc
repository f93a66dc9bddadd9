#include "steps/chain.h"
namespace oncelog::steps {
namespace {
struct Empty : Plan {
  std::unique_ptr<Chain> MakeChain(Part) override { return nullptr; }
};
}  // namespace
absl::StatusOr<std::shared_ptr<Plan>> Plan::Load(const config::Flow&) { return std::make_shared<Empty>(); }
}  // namespace oncelog::steps
