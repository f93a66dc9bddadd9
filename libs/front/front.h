#pragma once

#include <functional>
#include <memory>

#include "config/config.h"
#include "front/intake.h"

namespace grpc {
class Service;
}  // namespace grpc

namespace oncelog::catalog {
struct Snapshot;
}  // namespace oncelog::catalog

namespace oncelog::front {

// A further service on the gRPC listener. It must outlive the Front.
struct Guest {
  grpc::Service* service = nullptr;
  // Called in Drain once no more requests come in. It must make the service's calls end.
  std::function<void()> end_calls = [] {};
};

// The listeners of access: the tracking API over HTTP and HTTPS, and the gRPC ingest service.
class Front {
 public:
  // Listens before it returns. `intake` must outlive the result.
  static absl::StatusOr<std::unique_ptr<Front>> Start(const config::Config& config, Intake& intake, Guest guest = {});
  virtual ~Front() = default;

  // Takes the new write keys and rate limits.
  virtual void Reload(const config::Config& config) = 0;
  // Takes the priorities, and the policy for SDKs. From any thread.
  virtual void SetPolicy(const catalog::Snapshot& snapshot) = 0;
  // Stops listening and answers the requests under way, giving up at `deadline`. Calls Accept no more afterwards.
  virtual void Drain(SteadyTime deadline) = 0;
};

}  // namespace oncelog::front
