#pragma once

#include <string_view>

#include "base/status.h"

namespace grpc {
class ServerContextBase;
}  // namespace grpc

namespace oncelog::rpc {

// Whether the call has the metadata `authorization: Bearer <token>`. The time it takes tells nothing of `token`.
bool Bears(const grpc::ServerContextBase& call, std::string_view token);

// Unauthenticated unless `admin_token` is empty or the call bears it.
absl::Status CheckAdminToken(const grpc::ServerContextBase& call, std::string_view admin_token);

}  // namespace oncelog::rpc
