#include "front/front.h"

#include <algorithm>
#include <thread>

#include "base/assets.h"
#include "front/gate.h"
#include "front/grpc_api.h"
#include "front/http_api.h"

namespace oncelog::front {
namespace {

// Half the cores: the disk log, the relay and the kernel need the rest.
int HttpThreads() { return std::clamp(static_cast<int>(std::thread::hardware_concurrency()) / 2, 1, 8); }

std::string_view BrowserScript() {
  return std::ranges::find(assets::BrowserSdk(), "oncelog.js", &assets::Asset::path)->bytes;
}

class Listeners final : public Front {
 public:
  Listeners(const config::Config& config, Proxies proxies, Intake& intake, Guest guest)
      : guest_(std::move(guest)),
        gate_(config, std::move(proxies), intake),
        api_(gate_, config.access.public_host, BrowserScript()) {}

  absl::Status Listen(const config::Access& access) {
    if (!access.https.empty() && access.tls.certificate.empty()) {
      return absl::InvalidArgumentError("access.https needs a certificate and a key in access.tls");
    }
    ASSIGN_OR_RETURN(http_, http::Server::Start(HttpOptions(access)));
    if (!access.grpc.empty()) {
      ASSIGN_OR_RETURN(grpc_, GrpcApi::Start(access, gate_, guest_.service));
    }
    return absl::OkStatus();
  }

  void Reload(const config::Config& config) override { gate_.sources().Reload(config); }

  void SetPolicy(const catalog::Snapshot& snapshot) override {
    gate_.admission().SetPolicy(std::make_shared<const TrafficPolicy>(snapshot));
  }

  void Drain(SteadyTime deadline) override {
    std::atomic<bool> guest_done = false;
    const std::jthread beside([&] {
      if (grpc_) grpc_->Drain(deadline, guest_done);
    });
    http_->Drain(deadline);
    guest_.end_calls();
    guest_done = true;
  }

 private:
  http::ServerOptions HttpOptions(const config::Access& access) {
    metrics::Gauge& connections = metrics::GetGauge("access_connections", "Open HTTP and HTTPS connections.");
    http::ServerOptions options{.limits = access.limits,
                                .threads = HttpThreads(),
                                .handler = std::bind_front(&HttpApi::Handle, &api_),
                                .on_response = std::bind_front(&HttpApi::Finish, &api_),
                                .on_connection = [&connections](int change) { connections.Increment(change); },
                                .budget = gate_.budget(),
                                .share_for = std::bind_front(&HttpApi::ShareFor, &api_)};
    if (!access.http.empty()) options.listeners.push_back({.address = access.http});
    if (!access.https.empty()) options.listeners.push_back({.address = access.https, .tls = access.tls});
    return options;
  }

  Guest guest_;
  Gate gate_;
  HttpApi api_;
  std::unique_ptr<http::Server> http_;
  std::unique_ptr<GrpcApi> grpc_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Front>> Front::Start(const config::Config& config, Intake& intake, Guest guest) {
  ASSIGN_OR_RETURN(Proxies proxies, Proxies::Parse(config.access.trusted_proxies));
  auto listeners = std::make_unique<Listeners>(config, std::move(proxies), intake, std::move(guest));
  RETURN_IF_ERROR(listeners->Listen(config.access));
  return listeners;
}

}  // namespace oncelog::front
