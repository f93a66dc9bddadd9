#include "cli/route.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>
#include <grpcpp/security/tls_credentials_options.h>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "admin/api.h"
#include "cli/setup.h"
#include "config/address.h"

namespace oncelog::cli {
namespace {

namespace tls = grpc::experimental;

// Trusts exactly the certificate that the configuration gives the server. A check by name would fail wherever the
// certificate is for a public name and the command dials the listener's own address.
class PinnedCertificate final : public tls::ExternalCertificateVerifier {
 public:
  explicit PinnedCertificate(std::string_view chain) : pinned_(FirstCertificate(chain)) {}

  bool Verify(tls::TlsCustomVerificationCheckRequest* request, std::function<void(grpc::Status)>,
              grpc::Status* verdict) override {
    if (pinned_.empty() || FirstCertificate({request->peer_cert().data(), request->peer_cert().size()}) != pinned_) {
      *verdict = {grpc::StatusCode::UNAUTHENTICATED, "the server's certificate is not admin.tls.certificate"};
    }
    return true;
  }
  void Cancel(tls::TlsCustomVerificationCheckRequest*) override {}

 private:
  static std::string FirstCertificate(std::string_view pem) {
    pem.remove_prefix(std::min(pem.size(), pem.find("-----BEGIN CERTIFICATE")));
    return absl::StrReplaceAll(pem.substr(0, pem.find("-----END")), {{"\r", ""}, {"\n", ""}});
  }

  std::string pinned_;
};

absl::StatusOr<std::shared_ptr<grpc::ChannelCredentials>> Credentials(const config::Tls& files) {
  if (files.certificate.empty()) return grpc::InsecureChannelCredentials();
  ASSIGN_OR_RETURN(const std::string chain, FileSystem::Real().ReadWhole(files.certificate));
  tls::TlsChannelCredentialsOptions options;
  options.set_certificate_verifier(tls::ExternalCertificateVerifier::Create<PinnedCertificate>(chain));
  options.set_verify_server_certs(false);
  options.set_check_call_host(false);
  return tls::TlsCredentials(options);
}

absl::StatusOr<Route> Dial(const config::Admin& admin) {
  if (admin.grpc.empty()) {
    return absl::FailedPreconditionError("on the embedded log this command needs admin.grpc, which is turned off");
  }
  ASSIGN_OR_RETURN(const config::Address address, config::Address::Parse(admin.grpc));
  ASSIGN_OR_RETURN(const auto credentials, Credentials(admin.tls));
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 500);
  return Route{.channel = grpc::CreateCustomChannel("dns:///" + address.Dialable(), credentials, arguments),
               .description = absl::StrCat("`oncelog standalone` at ", address.Dialable())};
}

absl::StatusOr<Route> InProcess(const config::Config& config, absl::StatusOr<std::unique_ptr<stream::Log>> log,
                                std::string description) {
  RETURN_IF_ERROR(log.status());
  auto channel = admin::ServeInProcess(config, **log);
  return Route{.log = *std::move(log), .channel = std::move(channel), .description = std::move(description)};
}

}  // namespace

absl::StatusOr<Route> OpenRoute(const config::Config& config, Use use) {
  if (config.kafka) return InProcess(config, stream::OpenKafka(KafkaOptionsOf(config)), "Kafka");
  stream::EmbeddedOptions options = EmbeddedOptionsOf(config);
  // The lock cannot be had where the folder is missing either, as when the server runs in another directory.
  if (use == Use::kFollow || !FileSystem::Real().LockFolder(options.folder).ok()) return Dial(config.admin);
  options.read_only = use == Use::kRead;
  return InProcess(config, stream::OpenEmbedded(options), options.folder);
}

}  // namespace oncelog::cli
