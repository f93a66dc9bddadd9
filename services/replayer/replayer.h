// oncelog.v1.Replayer, and the way to call it. Only a running `standalone` needs it: it alone can reach its log.
#pragma once

#include <memory>

#include "replay/replay.h"
#include "runtime/service.h"

namespace grpc {
class Channel;
}  // namespace grpc

namespace oncelog::replayer {

struct Request {
  bool archive = false;
  replay::LetterFilter filter;  // Of the archive, only `flow`, `from` and `to`.
  replay::Options options;
};

absl::StatusOr<std::unique_ptr<runtime::Service>> Start(const runtime::Context& context);

absl::StatusOr<replay::Progress> Run(stream::Log& log, const config::Config& config, const Request& request);
absl::StatusOr<replay::Progress> Call(const std::shared_ptr<grpc::Channel>& channel, const std::string& token,
                                      const Request& request);

}  // namespace oncelog::replayer
