// The other end of oncelog.v1.Catalog, in plain values.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "stream/log.h"

namespace grpc {
class Channel;
}  // namespace grpc

namespace oncelog::registry {

// The members mean what they do in catalog.proto.
struct Command {
  enum class Kind : std::uint8_t { kApply = 1, kDiff, kExport, kHistory, kTypeScript, kCpp };
  Kind kind = Kind::kExport;
  std::string operand;
  bool force = false;
  bool prune = false;
  std::string author;
};

struct Answer {
  std::string text;
  bool differs = false;
  bool refused = false;
};

absl::StatusOr<Answer> RunOn(stream::Log& log, const Command& command);
absl::StatusOr<Answer> RunThrough(const std::shared_ptr<grpc::Channel>& channel, const std::string& token,
                                  const Command& command);

}  // namespace oncelog::registry
