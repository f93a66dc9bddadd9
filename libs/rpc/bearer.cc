#include "rpc/bearer.h"

#include <grpcpp/server_context.h>
#include <openssl/crypto.h>
#include <openssl/sha.h>

#include <array>

#include "absl/strings/match.h"
#include "rpc/authorization.h"

namespace oncelog::rpc {
namespace {

// Compares digests, so that the time tells neither a prefix nor the length.
bool SameSecret(std::string_view a, std::string_view b) {
  const auto digest = [](std::string_view text) {
    std::array<unsigned char, SHA256_DIGEST_LENGTH> bytes{};
    SHA256(reinterpret_cast<const unsigned char*>(text.data()), text.size(), bytes.data());
    return bytes;
  };
  return CRYPTO_memcmp(digest(a).data(), digest(b).data(), SHA256_DIGEST_LENGTH) == 0;
}

}  // namespace

bool IsBearerOf(std::string_view authorization, std::string_view token) {
  constexpr std::string_view kScheme = "Bearer ";
  return absl::StartsWithIgnoreCase(authorization, kScheme) && SameSecret(authorization.substr(kScheme.size()), token);
}

bool Bears(const grpc::ServerContextBase& call, std::string_view token) {
  const auto header = call.client_metadata().find("authorization");
  return header != call.client_metadata().end() && IsBearerOf({header->second.data(), header->second.size()}, token);
}

absl::Status CheckAdminToken(const grpc::ServerContextBase& call, std::string_view admin_token) {
  if (admin_token.empty() || Bears(call, admin_token)) return absl::OkStatus();
  return absl::UnauthenticatedError("the bearer token is missing or is not this server's admin.token");
}

}  // namespace oncelog::rpc
