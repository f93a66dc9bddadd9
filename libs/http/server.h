// An HTTP/1.1 server, with or without TLS, whose handler may answer later and from any thread.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/status.h"
#include "config/config.h"
#include "http/budget.h"
#include "http/message.h"  // IWYU pragma: export

namespace oncelog::http {

// The request line and the headers together.
constexpr std::size_t kHeadBytesMax = 64 * kKiB;

// Call it exactly once, on any thread. It does not block, and does nothing once the server has stopped.
using Reply = std::move_only_function<void(Response)>;

// Runs on the server's threads, so it must not block. The request is valid, and its body may be taken, until the
// handler returns. A HEAD request is answered like a GET, and the server leaves out the body.
using Handler = std::function<void(Request&, Reply)>;

struct Listener {
  std::string address;  // "HOST:PORT" or "[IPv6]:PORT". Port 0 takes a free one.
  config::Tls tls;      // Empty: plain HTTP.
};

struct ServerOptions {
  std::vector<Listener> listeners;
  // Over all listeners. A body past `body_bytes` gets 400; a request past `connections` or `in_flight_bytes` gets
  // 429; a client slower than `request_timeout` or `idle_timeout` is disconnected.
  config::Limits limits;
  int threads = 1;
  Handler handler;

  // Optional. Sees each response before it is sent, the server's own refusals too. The request has no body by then.
  std::function<void(const Request&, Response&)> on_response;
  // Optional. Told +1 for each connection that opens and -1 for each that closes.
  std::function<void(int change)> on_connection;
  // Optional. Stands in for `limits.in_flight_bytes`, so that the caller can count in what it holds itself.
  std::shared_ptr<Budget> budget;
  // Optional. Picks the share of `budget` that holds a body which is still on its way, by the request's head.
  std::function<std::shared_ptr<Budget>(const Request&)> share_for;
};

class Server {
 public:
  // Listens before it returns. Errors name the address or the file.
  static absl::StatusOr<std::unique_ptr<Server>> Start(ServerOptions options);
  // Stops at once.
  virtual ~Server() = default;

  virtual int port(std::size_t listener) const = 0;
  // Stops listening, closes idle connections, and answers the requests under way, giving up at `deadline`. Calls none
  // of the options' functions afterwards.
  virtual void Drain(SteadyTime deadline) = 0;
};

}  // namespace oncelog::http
