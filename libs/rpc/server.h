// A gRPC server with the health and reflection services.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/status.h"
#include "config/config.h"

namespace grpc {
class Server;
class Service;
}  // namespace grpc

namespace oncelog::rpc {

struct ServerOptions {
  std::string address;                   // "HOST:PORT". Port 0 takes a free one.
  config::Tls tls;                       // Empty: plain text.
  std::vector<grpc::Service*> services;  // They must outlive the server.
  // `body_bytes` bounds a received message, `in_flight_bytes` gRPC's buffers, and `request_timeout` the handshake.
  // `connections` and `idle_timeout` apply as named.
  config::Limits limits;
};

class Server {
 public:
  // Listens before it returns. FailedPrecondition if the port is taken.
  static absl::StatusOr<std::unique_ptr<Server>> Start(const ServerOptions& options);
  Server(std::unique_ptr<grpc::Server> server, int port);
  // Cancels the calls under way.
  ~Server();

  int port() const { return port_; }
  // Stops listening, lets calls run until `deadline`, cancels the rest, and waits for their handlers to end.
  // gRPC also waits for each client to acknowledge, which a frozen one never does: once `idle` has held for a
  // second, the connections are cut.
  void Drain(SteadyTime deadline, const std::function<bool()>& idle = [] { return false; });

 private:
  std::unique_ptr<grpc::Server> server_;
  int port_;
};

}  // namespace oncelog::rpc
