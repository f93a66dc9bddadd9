// What the command line gives a service, and what it gets back.
#pragma once

#include <string>
#include <vector>

#include "base/clock.h"
#include "base/file_system.h"
#include "config/config.h"
#include "metrics/health.h"
#include "stream/log.h"

namespace grpc {
class Service;
}  // namespace grpc

namespace oncelog::http {
class Router;
}  // namespace oncelog::http

namespace oncelog::runtime {

// Everything here outlives the services.
struct Context {
  const config::Config& config;  // As it was at start.
  stream::Log& log;
  metrics::Health& health;
  std::vector<std::string> only_flows;  // Empty: all.
  bool standalone = false;
  FileSystem& files = FileSystem::Real();
  const Clock& clock = Clock::System();
  http::Router* admin_routes = nullptr;  // Of `admin.http`.
  // What `admin.grpc` will serve besides Admin. Add to it in Start; the server stops before any service is destroyed.
  std::vector<grpc::Service*>* admin_services = nullptr;
};

// A running service. Its Start function returns without waiting for Kafka; an error from it ends the process.
// Calls come from one thread.
class Service {
 public:
  virtual ~Service() = default;

  // Takes what can change live from a new, valid configuration.
  virtual void Reload(const config::Config& /*config*/) {}
  // Not OK once the service has met something that no retry mends, such as a topic in the wrong shape.
  virtual absl::Status Fault() const { return absl::OkStatus(); }
  // Finishes the work at hand, giving up at `deadline`, and stops. Nothing is lost either way.
  virtual void Drain(SteadyTime deadline) = 0;
};

}  // namespace oncelog::runtime
