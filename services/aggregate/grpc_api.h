#pragma once

#include <memory>

#include "aggregate/replica.h"

namespace oncelog::aggregate {

// The service oncelog.v1.Aggregates. `replicas` outlives it.
std::shared_ptr<grpc::Service> MakeGrpcApi(const config::Admin& settings, const Replicas& replicas);

}  // namespace oncelog::aggregate
