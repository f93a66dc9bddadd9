// Internal to this library.
#pragma once

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ssl/context.hpp>
#include <memory>
#include <mutex>

#include "http/server.h"

namespace oncelog::http {

using Executor = boost::asio::io_context::executor_type;
using Socket = boost::asio::basic_stream_socket<boost::asio::ip::tcp, Executor>;

// The way from any thread to a server thread. It outlives the server, for replies that come too late.
struct Mailbox {
  std::mutex mutex;
  boost::asio::io_context* context = nullptr;  // Null once the thread has stopped.
};

// Serves one client's requests, one after another. For the thread of its socket.
class Connection {
 public:
  struct Setup {
    const ServerOptions& options;
    std::shared_ptr<Mailbox> mailbox;
    boost::asio::ssl::context* tls = nullptr;
    bool surplus = false;  // Past the limit on connections: its request is refused.
    std::function<void(Connection*)> on_closed;
  };

  // The caller keeps the result until `on_closed`, which is called once, and never from inside this call.
  static std::shared_ptr<Connection> Start(Socket socket, Setup setup);
  virtual ~Connection() = default;

  // Closes the connection after its next answer, or soon if no request comes.
  virtual void Finish() = 0;
  virtual void Close() = 0;
};

}  // namespace oncelog::http
