#pragma once

#include <string_view>

namespace grpc {
class ServerContextBase;
}  // namespace grpc

namespace oncelog::rpc {

// Whether the call has the metadata `authorization: Bearer <token>`. The time it takes tells nothing of `token`.
bool Bears(const grpc::ServerContextBase& call, std::string_view token);

}  // namespace oncelog::rpc
