#include "registry/service.h"

#include "oncelog/v1/catalog.grpc.pb.h"
#include "registry/execute.h"
#include "rpc/bearer.h"
#include "rpc/status.h"

namespace oncelog::registry {
namespace {

class CatalogApi final : public v1::Catalog::Service {
 public:
  explicit CatalogApi(const runtime::Context& context) : token_(context.config.admin.token), log_(context.log) {}

  grpc::Status Run(grpc::ServerContext* call, const v1::CatalogRequest* request,
                   v1::CatalogResponse* response) override {
    if (const absl::Status allowed = rpc::CheckAdminToken(*call, token_); !allowed.ok()) return rpc::ToGrpc(allowed);
    const absl::Status status = Execute(*catalog::Catalog::Follow(log_), *request, *response);
    // A status travels in metadata, which holds only a few kilobytes.
    constexpr std::size_t kMessageBytesMax = 2400;
    const std::string_view message = status.message();
    if (message.size() <= kMessageBytesMax) return rpc::ToGrpc(status);
    const std::size_t end = std::min(message.rfind('\n', kMessageBytesMax), kMessageBytesMax);
    return rpc::ToGrpc({status.code(), std::string(message.substr(0, end)) + "\n... and more"});
  }

 private:
  const std::string token_;
  stream::Log& log_;
};

struct Registry final : runtime::Service {
  explicit Registry(const runtime::Context& context) : api(context) {}
  void Drain(SteadyTime /*deadline*/) override {}

  CatalogApi api;
};

}  // namespace

absl::StatusOr<std::unique_ptr<runtime::Service>> Start(const runtime::Context& context) {
  auto registry = std::make_unique<Registry>(context);
  if (context.admin_services != nullptr) context.admin_services->push_back(&registry->api);
  return registry;
}

}  // namespace oncelog::registry
