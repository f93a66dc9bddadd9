#include "strategy/dialer.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include "base/file_system.h"

namespace oncelog::strategy {
namespace {

constexpr int kKeepaliveMillis = 10'000;
constexpr int kReconnectMillis = 100;

absl::StatusOr<std::shared_ptr<grpc::ChannelCredentials>> CredentialsOf(const config::Dialing& settings) {
  if (!settings.tls) return grpc::InsecureChannelCredentials();
  if (settings.any_certificate) {
    grpc::experimental::TlsChannelCredentialsOptions options;
    options.set_verify_server_certs(false);
    options.set_check_call_host(false);
    options.set_certificate_verifier(std::make_shared<grpc::experimental::NoOpCertificateVerifier>());
    return grpc::experimental::TlsCredentials(options);
  }
  grpc::SslCredentialsOptions options;
  if (!settings.ca.empty()) {
    ASSIGN_OR_RETURN(options.pem_root_certs, FileSystem::Real().ReadWhole(settings.ca));
  }
  return grpc::SslCredentials(options);
}

}  // namespace

absl::StatusOr<std::shared_ptr<grpc::Channel>> Dial(const std::string& target, const config::Dialing& settings) {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);  // A record is as large as access lets a request be.
  arguments.SetInt(GRPC_ARG_HTTP2_STREAM_LOOKAHEAD_BYTES, 4 * kMiB);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, kKeepaliveMillis);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, kKeepaliveMillis);
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, kReconnectMillis);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 10 * kReconnectMillis);
  if (settings.tls && !settings.server_name.empty()) arguments.SetSslTargetNameOverride(settings.server_name);
  ASSIGN_OR_RETURN(const auto credentials, CredentialsOf(settings));
  return grpc::CreateCustomChannel(target, credentials, arguments);
}

void Authorize(grpc::ClientContext& call, const config::Dialing& settings) {
  if (!settings.token.empty()) call.AddMetadata("authorization", "Bearer " + settings.token);
}

}  // namespace oncelog::strategy
