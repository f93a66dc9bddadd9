#include "aggregate/grpc_api.h"
#include "aggregate/http_api.h"
#include "aggregate/service.h"

namespace oncelog::aggregate {
namespace {

class ResultsService final : public runtime::Service {
 public:
  explicit ResultsService(const runtime::Context& context)
      : replicas_(context), grpc_api_(MakeGrpcApi(context.config.admin, replicas_)) {}

  absl::Status Serve(const runtime::Context& context) {
    RETURN_IF_ERROR(replicas_.Apply(context.config));
    http_api_.emplace(*context.admin_routes, context.log, replicas_);
    context.admin_services->push_back(grpc_api_.get());
    return absl::OkStatus();
  }

  void Reload(const config::Config& config) override { replicas_.Reload(config); }
  absl::Status Fault() const override { return replicas_.Fault(); }
  // The stopped replicas stay, so that a late query is told to try again, and not that there is no such aggregate.
  void Drain(SteadyTime deadline) override { replicas_.Stop(deadline); }

 private:
  Replicas replicas_;
  std::shared_ptr<grpc::Service> grpc_api_;
  std::optional<HttpApi> http_api_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<runtime::Service>> StartResults(const runtime::Context& context) {
  auto service = std::make_unique<ResultsService>(context);
  RETURN_IF_ERROR(service->Serve(context));
  return service;
}

}  // namespace oncelog::aggregate
