// How a command reaches the Admin service of the install that a configuration describes.
#pragma once

#include <cstdint>
#include <memory>

#include "config/config.h"
#include "stream/log.h"

namespace grpc {
class Channel;
}  // namespace grpc

namespace oncelog::cli {

// What the command will do. Only the first two can use an embedded log that no process has open.
enum class Use : std::uint8_t { kRead, kChange, kFollow };

struct Route {
  std::unique_ptr<stream::Log> log;  // Set if the server is in this process.
  std::shared_ptr<grpc::Channel> channel;
  std::string description;  // For messages.
};

// Does not wait for the other side.
absl::StatusOr<Route> OpenRoute(const config::Config& config, Use use);

}  // namespace oncelog::cli
