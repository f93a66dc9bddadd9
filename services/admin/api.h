// The gRPC service oncelog.v1.Admin, on a port or inside the process that calls it.
#pragma once

#include <memory>

#include "runtime/service.h"

namespace grpc {
class Channel;
}  // namespace grpc

namespace oncelog::admin {

// Listens on `admin.grpc`, unless that is empty, and demands `admin.token`, unless that is empty.
absl::StatusOr<std::unique_ptr<runtime::Service>> Start(const runtime::Context& context);

// A channel to a server without a port, which lives as long as the channel. `log` must outlive it.
std::shared_ptr<grpc::Channel> ServeInProcess(const config::Config& config, stream::Log& log);

}  // namespace oncelog::admin
