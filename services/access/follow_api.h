#pragma once

#include <memory>
#include <string>

#include "wal/disk_log.h"

namespace grpc {
class Service;
}  // namespace grpc

namespace oncelog::access {

// The service oncelog.v1.DiskLog. Each call reads the files on a thread of its own, so a follower holds nothing up.
class FollowApi {
 public:
  // `log` must outlive the result. An empty `token` admits everybody.
  static std::unique_ptr<FollowApi> Make(const wal::DiskLog& log, int followers_max, std::string token);
  virtual ~FollowApi() = default;

  virtual grpc::Service& service() = 0;
  // Also cancels the calls that do not bear it.
  virtual void SetToken(std::string token) = 0;
  // Call once the log has stopped growing. Gives followers a moment to read to its end, and cancels those that do not.
  virtual void Close() = 0;
};

}  // namespace oncelog::access
