#pragma once

#include <memory>

#include "config/config.h"
#include "wal/disk_log.h"

namespace grpc {
class Service;
}  // namespace grpc

namespace oncelog::access {

// The service oncelog.v1.DiskLog. Each call reads the files on a thread of its own, so a follower holds nothing up.
class FollowApi {
 public:
  // `log` must outlive the result.
  static std::unique_ptr<FollowApi> Make(const wal::DiskLog& log, const config::Feed& settings);
  virtual ~FollowApi() = default;

  virtual grpc::Service& service() = 0;
  // Call once the log has stopped growing. Gives followers a moment to read to its end, and cancels those that do not.
  virtual void Close() = 0;
};

}  // namespace oncelog::access
