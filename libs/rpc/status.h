// gRPC and Abseil number their status codes alike.
#pragma once

#include <grpcpp/support/status.h>

#include <string>

#include "base/status.h"

namespace oncelog::rpc {

inline grpc::Status ToGrpc(const absl::Status& status) {
  return {static_cast<grpc::StatusCode>(status.code()), std::string(status.message())};
}

inline absl::Status FromGrpc(const grpc::Status& status) {
  return {static_cast<absl::StatusCode>(status.error_code()), status.error_message()};
}

}  // namespace oncelog::rpc
