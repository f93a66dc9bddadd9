#pragma once

#include <memory>

#include "front/gate.h"

namespace oncelog::front {

// The service oncelog.v1.Ingest, on a server of its own.
class GrpcApi {
 public:
  // Listens before it returns. `gate` must outlive the result.
  static absl::StatusOr<std::unique_ptr<GrpcApi>> Start(const config::Access& access, Gate& gate);
  virtual ~GrpcApi() = default;

  // Answers the requests under way, giving up at `deadline`, and ends every stream with UNAVAILABLE.
  virtual void Drain(SteadyTime deadline) = 0;
};

}  // namespace oncelog::front
