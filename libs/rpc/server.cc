#include "rpc/server.h"

#include <grpc/grpc.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/resource_quota.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include <algorithm>
#include <limits>
#include <thread>

#include "absl/strings/str_cat.h"
#include "base/file_system.h"
#include "base/sleep.h"
#include "oncelog/v1/health.pb.h"

namespace oncelog::rpc {
namespace {

constexpr Duration kLongestDrain = std::chrono::days(1);

int Saturated(std::uint64_t value) {
  return static_cast<int>(std::min<std::uint64_t>(value, std::numeric_limits<int>::max()));
}

int Millis(Duration duration) { return Saturated(std::chrono::ceil<std::chrono::milliseconds>(duration).count()); }

absl::StatusOr<std::shared_ptr<grpc::ServerCredentials>> Credentials(const config::Tls& tls) {
  if (tls.certificate.empty()) return grpc::InsecureServerCredentials();
  grpc::SslServerCredentialsOptions options;
  auto& pair = options.pem_key_cert_pairs.emplace_back();
  ASSIGN_OR_RETURN(pair.cert_chain, FileSystem::Real().ReadWhole(tls.certificate));
  ASSIGN_OR_RETURN(pair.private_key, FileSystem::Real().ReadWhole(tls.key));
  return grpc::SslServerCredentials(options);
}

void SetLimits(grpc::ServerBuilder& builder, const config::Limits& limits) {
  builder.SetMaxReceiveMessageSize(Saturated(limits.body_bytes));
  builder.SetResourceQuota(grpc::ResourceQuota().Resize(limits.in_flight_bytes));
  builder.AddChannelArgument(GRPC_ARG_MAX_ALLOWED_INCOMING_CONNECTIONS, limits.connections);
  builder.AddChannelArgument(GRPC_ARG_MAX_CONNECTION_IDLE_MS, Millis(limits.idle_timeout));
  builder.AddChannelArgument(GRPC_ARG_SERVER_HANDSHAKE_TIMEOUT_MS, Millis(limits.request_timeout));
  // Finds clients that vanished in the middle of a call.
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, Millis(limits.idle_timeout));
}

}  // namespace

absl::StatusOr<std::unique_ptr<Server>> Server::Start(const ServerOptions& options) {
  ASSIGN_OR_RETURN(const auto credentials, Credentials(options.tls));
  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();  // The call also keeps its library linked.
  google::protobuf::LinkMessageReflection<grpc::health::v1::HealthCheckRequest>();

  grpc::ServerBuilder builder;
  int port = 0;
  builder.AddListeningPort(options.address, credentials, &port);
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);  // Or a second process would share the port unnoticed.
  builder.AddChannelArgument(GRPC_ARG_ENABLE_CHANNELZ, 0);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_FRAME_SIZE, 1 << 20);  // A batch of events then comes in one piece.
  SetLimits(builder, options.limits);
  for (grpc::Service* service : options.services) builder.RegisterService(service);
  std::unique_ptr<grpc::Server> server = builder.BuildAndStart();
  if (server == nullptr) {
    return absl::FailedPreconditionError(
        absl::StrCat("listen for gRPC on ", options.address, ": the port is in use, or the address is not this host's",
                     options.tls.certificate.empty() ? "" : ", or the TLS certificate and key are not a valid pair"));
  }
  return std::make_unique<Server>(std::move(server), port);
}

Server::Server(std::unique_ptr<grpc::Server> server, int port) : server_(std::move(server)), port_(port) {}

Server::~Server() { Drain(Clock::System().Steady()); }

void Server::Drain(SteadyTime deadline, const std::function<bool()>& idle) {
  if (server_ == nullptr) return;
  std::jthread cutter([&](const std::stop_token& stop) {
    while (!idle() && Sleep(50ms, stop)) {
    }
    if (Sleep(1s, stop)) grpc_server_cancel_all_calls(server_->c_server());
  });
  server_->GetHealthCheckService()->Shutdown();
  server_->Shutdown(std::chrono::system_clock::now() + std::min(deadline - Clock::System().Steady(), kLongestDrain));
  cutter = {};
  server_.reset();
}

}  // namespace oncelog::rpc
