#include "rpc/bearer.h"

#include <grpcpp/server_context.h>
#include <openssl/crypto.h>
#include <openssl/sha.h>

#include <array>

#include "absl/strings/match.h"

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

bool Bears(const grpc::ServerContextBase& call, std::string_view token) {
  constexpr std::string_view kScheme = "Bearer ";
  const auto header = call.client_metadata().find("authorization");
  if (header == call.client_metadata().end()) return false;
  const std::string_view value(header->second.data(), header->second.size());
  return absl::StartsWithIgnoreCase(value, kScheme) && SameSecret(value.substr(kScheme.size()), token);
}

}  // namespace oncelog::rpc
