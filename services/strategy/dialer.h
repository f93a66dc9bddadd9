#pragma once

#include <grpcpp/channel.h>
#include <grpcpp/client_context.h>

#include <memory>
#include <string>

#include "base/status.h"
#include "config/strategy.h"

namespace oncelog::strategy {

// A channel with a connection of its own to `target`. With TLS, the certificate must name `settings.server_name`.
absl::StatusOr<std::shared_ptr<grpc::Channel>> Dial(const std::string& target, const config::Dialing& settings);

void Authorize(grpc::ClientContext& call, const config::Dialing& settings);

}  // namespace oncelog::strategy
