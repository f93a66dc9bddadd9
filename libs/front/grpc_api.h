#pragma once

#include <atomic>
#include <memory>

#include "front/gate.h"

namespace grpc {
class Service;
}  // namespace grpc

namespace oncelog::front {

// The service oncelog.v1.Ingest, on a server of its own.
class GrpcApi {
 public:
  // Listens before it returns. `gate`, and `guest` if there is one, must outlive the result.
  static absl::StatusOr<std::unique_ptr<GrpcApi>> Start(const config::Access& access, Gate& gate, grpc::Service* guest);
  virtual ~GrpcApi() = default;

  // Answers the requests under way, giving up at `deadline`, and ends every stream with UNAVAILABLE.
  // `guest_done` tells whether the calls of the guest have ended.
  virtual void Drain(SteadyTime deadline, const std::atomic<bool>& guest_done) = 0;
};

}  // namespace oncelog::front
