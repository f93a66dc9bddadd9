#include "http/server.h"

#include <sys/resource.h>

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <deque>
#include <future>
#include <thread>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "base/logging.h"
#include "config/address.h"
#include "http/connection.h"

namespace oncelog::http {
namespace {

namespace asio = boost::asio;
using Tcp = asio::ip::tcp;
using ErrorCode = boost::system::error_code;

// Past the limit, this many connections at a time are told so. Further ones are closed unread.
constexpr int kSurplusMax = 128;
constexpr Duration kAcceptPause = 100ms;

// Raises the limit on open files as far as allowed, and keeps a quarter of it for the rest of the process.
int ConnectionsThatFit(int wanted) {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  const rlimit raised{.rlim_cur = files.rlim_max, .rlim_max = files.rlim_max};
  if (setrlimit(RLIMIT_NOFILE, &raised) == 0) files = raised;
  return static_cast<int>(std::min<rlim_t>(wanted, files.rlim_cur / 4 * 3));
}

absl::StatusOr<std::unique_ptr<asio::ssl::context>> LoadTls(const config::Tls& tls) {
  auto context = std::make_unique<asio::ssl::context>(asio::ssl::context::tls_server);
  SSL_CTX_set_min_proto_version(context->native_handle(), TLS1_2_VERSION);
  ErrorCode error;
  if (context->use_certificate_chain_file(tls.certificate, error)) {
    return absl::InvalidArgumentError(
        absl::StrCat("read the TLS certificate ", tls.certificate, ": ", error.message()));
  }
  if (context->use_private_key_file(tls.key, asio::ssl::context::pem, error)) {
    return absl::InvalidArgumentError(absl::StrCat("read the TLS key ", tls.key, ": ", error.message()));
  }
  return context;
}

// One thread and its connections, which no other thread touches.
struct Worker {
  asio::io_context context{1};
  asio::executor_work_guard<Executor> work{context.get_executor()};
  std::shared_ptr<Mailbox> mailbox = std::make_shared<Mailbox>();
  absl::flat_hash_map<Connection*, std::shared_ptr<Connection>> connections;
  std::future<void> thread;
};

struct Port {
  Tcp::acceptor acceptor;
  asio::steady_timer pause;
  asio::ssl::context* tls = nullptr;
  int number = 0;
};

class AsioServer final : public Server {
 public:
  explicit AsioServer(ServerOptions options) : options_(std::move(options)), workers_(std::max(options_.threads, 1)) {
    config::Limits& limits = options_.limits;
    limits.connections = ConnectionsThatFit(limits.connections);
    if (!options_.budget) options_.budget = std::make_shared<Budget>(limits.in_flight_bytes);
  }
  ~AsioServer() override { Stop(); }

  absl::Status Run() {
    for (const Listener& listener : options_.listeners) RETURN_IF_ERROR(Listen(listener));
    for (Port& port : ports_) Accept(port);
    for (Worker& worker : workers_) {
      worker.mailbox->context = &worker.context;
      worker.thread = std::async(std::launch::async, [&worker]() noexcept { worker.context.run(); });
    }
    return absl::OkStatus();
  }

  int port(std::size_t listener) const override { return ports_.at(listener).number; }

  void Drain(SteadyTime deadline) override {
    // From the accepting thread, so that each worker hears of it after its last new connection.
    asio::post(workers_.front().context, [this] {
      for (Port& port : ports_) port.acceptor.close();
      for (Worker& worker : workers_) asio::post(worker.context, [&worker] { Finish(worker); });
    });
    for (Worker& worker : workers_) worker.thread.wait_until(deadline);
    Stop();
  }

 private:
  absl::Status Listen(const Listener& listener) {
    asio::io_context& context = workers_.front().context;
    Port& port = ports_.emplace_back(Tcp::acceptor(context), asio::steady_timer(context));
    if (!listener.tls.certificate.empty()) {
      ASSIGN_OR_RETURN(tls_.emplace_back(), LoadTls(listener.tls));
      port.tls = tls_.back().get();
    }
    const absl::StatusOr<config::Address> address = config::Address::Parse(listener.address);
    RETURN_IF_ERROR(While(absl::StrCat("listen on ", listener.address), address.status()));
    try {
      const Tcp::endpoint endpoint =
          *Tcp::resolver(context).resolve(address->host, absl::StrCat(address->port)).begin();
      port.acceptor = Tcp::acceptor(context, endpoint, /*reuse_addr=*/true);
      port.number = port.acceptor.local_endpoint().port();
    } catch (const boost::system::system_error& error) {
      return absl::FailedPreconditionError(absl::StrCat("listen on ", listener.address, ": ", error.code().message()));
    }
    return absl::OkStatus();
  }

  void Accept(Port& port) {
    if (!port.acceptor.is_open()) return;
    Worker& worker = workers_[accepted_++ % workers_.size()];
    port.acceptor.async_accept(worker.context, [this, &port, &worker](ErrorCode error, Socket socket) {
      if (!port.acceptor.is_open()) return;
      if (error) {
        logging::Warn("cannot accept a connection", {{"error", error.message()}});
        port.pause.expires_after(kAcceptPause);
        port.pause.async_wait([this, &port](ErrorCode) { Accept(port); });
        return;
      }
      Admit(worker, std::move(socket), port.tls);
      Accept(port);
    });
  }

  void Admit(Worker& worker, Socket socket, asio::ssl::context* tls) {
    const bool surplus = served_ >= options_.limits.connections;
    if (surplus && surplus_ >= kSurplusMax) return;
    Count(surplus, +1);
    asio::post(worker.context, [this, &worker, socket = std::move(socket), tls, surplus]() mutable {
      const auto on_closed = [this, &worker, surplus](Connection* closed) {
        Count(surplus, -1);
        worker.connections.erase(closed);
      };
      auto connection = Connection::Start(std::move(socket), {options_, worker.mailbox, tls, surplus, on_closed});
      worker.connections[connection.get()] = connection;
    });
  }

  void Count(bool surplus, int change) {
    (surplus ? surplus_ : served_) += change;
    if (options_.on_connection) options_.on_connection(change);
  }

  // The thread ends with its last connection, each of which keeps a timer waiting.
  static void Finish(Worker& worker) {
    const auto connections = worker.connections;
    for (const auto& [_, connection] : connections) connection->Finish();
    worker.work.reset();
  }

  void Stop() {
    for (Worker& worker : workers_) worker.context.stop();
    for (Worker& worker : workers_) {
      if (worker.thread.valid()) worker.thread.wait();
      const std::scoped_lock lock(worker.mailbox->mutex);
      worker.mailbox->context = nullptr;
    }
    for (Port& port : ports_) port.acceptor.close();
    for (Worker& worker : workers_) {
      for (auto connections = worker.connections; const auto& [_, connection] : connections) connection->Close();
    }
  }

  ServerOptions options_;
  std::vector<std::unique_ptr<asio::ssl::context>> tls_;
  std::atomic<int> served_ = 0;
  std::atomic<int> surplus_ = 0;
  std::size_t accepted_ = 0;
  // The first accepts, into sockets of the others, and so must be the first to go: a vector destroys in that order.
  std::vector<Worker> workers_;
  std::deque<Port> ports_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Server>> Server::Start(ServerOptions options) {
  auto server = std::make_unique<AsioServer>(std::move(options));
  RETURN_IF_ERROR(server->Run());
  return server;
}

}  // namespace oncelog::http
