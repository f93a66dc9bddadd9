#include "http/connection.h"

#include <boost/asio/post.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/status.hpp>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "http/parser.h"

namespace oncelog::http {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
using ErrorCode = boost::system::error_code;
using Steady = std::chrono::steady_clock;
using Timer = asio::basic_waitable_timer<Steady, asio::wait_traits<Steady>, Executor>;

constexpr std::size_t kIdleReadBytes = 4 * kKiB;
constexpr std::size_t kBusyReadBytes = 64 * kKiB;
// How long a client that is being refused may stay silent.
constexpr Duration kRefusalPatience = 2s;
// In a drain, how long an idle connection stays open. A busy client's next request may be on its way.
constexpr Duration kLastCall = 500ms;

bool HasLineBreak(std::string_view text) { return text.contains('\n') || text.contains('\r'); }

void AppendHead(std::string& out, const Response& response, std::string_view connection) {
  const std::string_view reason = beast::http::obsolete_reason(beast::http::int_to_status(response.status));
  absl::StrAppend(&out, "HTTP/1.1 ", response.status, " ", reason, "\r\n");
  if (response.status != 204 && response.status != 304)
    absl::StrAppend(&out, "Content-Length: ", response.body.size(), "\r\n");
  const auto append = [&out](std::string_view name, std::string_view value) {
    if (!value.empty() && !HasLineBreak(name) && !HasLineBreak(value)) absl::StrAppend(&out, name, ": ", value, "\r\n");
  };
  append("Content-Type", response.content_type);
  append("Connection", connection);
  for (const Field& header : response.headers) append(header.name, header.value);
  out += "\r\n";
}

std::string PeerOf(const Socket& socket) {
  ErrorCode ignored;  // The client has gone already, which the first read will show.
  const asio::ip::address address = socket.remote_endpoint(ignored).address();
  if (!address.is_v6() || !address.to_v6().is_v4_mapped()) return address.to_string();
  return asio::ip::make_address_v4(asio::ip::v4_mapped, address.to_v6()).to_string();
}

class Session final : public Connection, public std::enable_shared_from_this<Session> {
 public:
  Session(Socket socket, Setup setup)
      : setup_(std::move(setup)),
        socket_(std::move(socket)),
        timer_(socket_.get_executor(), Steady::time_point::max()),
        lease_(setup_.options.budget) {
    request_.peer = PeerOf(socket_);
    request_.tls = setup_.tls != nullptr;
    if (request_.tls) tls_.emplace(socket_, *setup_.tls);
  }

  void Begin() {
    ErrorCode ignored;
    std::ignore = socket_.set_option(asio::ip::tcp::no_delay(true), ignored);
    if (!tls_) {
      AwaitRequest();
      return;
    }
    ExpireAfter(limits().request_timeout);
    tls_->async_handshake(asio::ssl::stream_base::server, Then<&Session::AwaitRequest>());
  }

  void Finish() override {
    finishing_ = true;
    if (!parser_) ExpireAfter(kLastCall);
  }

  void Close() override {
    if (!socket_.is_open()) return;
    ErrorCode ignored;
    std::ignore = socket_.close(ignored);
    timer_.cancel();
    DropBody();
    setup_.on_closed(this);
  }

 private:
  const config::Limits& limits() const { return setup_.options.limits; }

  // A completion handler that goes on with `Step`, or closes the connection if the operation failed.
  template <auto Step>
  struct Continuation {
    std::shared_ptr<Session> session;

    void operator()(ErrorCode error, std::size_t bytes = 0) const {
      if (error || !session->socket_.is_open()) {
        session->Close();
      } else if constexpr (std::is_invocable_v<decltype(Step), Session&, std::size_t>) {
        std::invoke(Step, *session, bytes);
      } else {
        std::invoke(Step, *session);
      }
    }
  };
  template <auto Step>
  Continuation<Step> Then() {
    return {shared_from_this()};
  }

  void AwaitRequest() {
    parser_.reset();
    request_.method.clear();
    request_.target.clear();
    request_.headers.clear();
    continued_ = false;
    if (input_.size() > 0) {
      Parse();
    } else {
      ShrinkBuffers();
      ExpireAfter(finishing_ ? kLastCall : limits().idle_timeout);
      Read(kIdleReadBytes);
    }
  }

  void ShrinkBuffers() {
    if (input_.capacity() > 2 * kIdleReadBytes) input_.shrink_to_fit();
    if (output_.capacity() > kIdleReadBytes) std::string().swap(output_);
  }

  void Read(std::size_t bytes) {
    if (tls_) {
      tls_->async_read_some(input_.prepare(bytes), Then<&Session::OnRead>());
    } else {
      socket_.async_read_some(input_.prepare(bytes), Then<&Session::OnRead>());
    }
  }

  void OnRead(std::size_t bytes) {
    input_.commit(bytes);
    Parse();
  }

  void Parse() {
    if (!parser_) {
      parser_.emplace(request_, limits().body_bytes);
      request_.started = Clock::System().Steady();
      ExpireAfter(limits().request_timeout);
    }
    ErrorCode error;
    const std::size_t body_before = request_.body.size();
    input_.consume(parser_->put(input_.data(), error));
    if (std::optional<Response> refusal = Judge(error, request_.body.size() - body_before)) {
      Refuse(*std::move(refusal));
    } else if (parser_->is_done()) {
      Dispatch();
    } else if (WantsContinue()) {
      continued_ = true;
      output_ = "HTTP/1.1 100 Continue\r\n\r\n";
      Write<&Session::ReadRest>();
    } else {
      ReadRest();
    }
  }

  void ReadRest() { Read(parser_->is_header_done() ? kBusyReadBytes : kIdleReadBytes); }

  bool WantsContinue() const {
    return !continued_ && parser_->is_header_done() && !parser_->is_http_1_0() &&
           absl::EqualsIgnoreCase(request_.Header("Expect"), "100-continue");
  }

  std::optional<Response> Judge(ErrorCode error, std::size_t new_body_bytes) {
    if (error == beast::http::error::body_limit) {
      return Error(400, "too_large", absl::StrCat("The body is larger than ", limits().body_bytes, " bytes."));
    }
    if (error == beast::http::error::header_limit || (error && input_.size() > kHeadBytesMax + kBusyReadBytes)) {
      return Error(400, "too_large", absl::StrCat("The headers are larger than ", kHeadBytesMax, " bytes."));
    }
    if (error && error != beast::http::error::need_more) {
      return Error(400, "bad_request", absl::StrCat("The request is not valid HTTP/1.1: ", error.message(), "."));
    }
    if (setup_.surplus && parser_->is_header_done()) {
      return Error(429, "overloaded", "The server has too many connections. Try again.");
    }
    if (new_body_bytes > 0 && !Hold(new_body_bytes)) {
      return Error(429, "overloaded", "The server has too many bytes in flight. Try again.");
    }
    return std::nullopt;
  }

  bool Hold(std::size_t new_body_bytes) {
    if (new_body_bytes == request_.body.size() && setup_.options.share_for) {
      lease_.Reset(parser_->is_done() ? setup_.options.budget : setup_.options.share_for(request_));
    }
    return lease_.Add(new_body_bytes);
  }

  void Dispatch() {
    deadline_ = Steady::time_point::max();
    setup_.options.handler(request_, [mailbox = setup_.mailbox, weak = weak_from_this()](Response response) mutable {
      const std::scoped_lock lock(mailbox->mutex);
      if (mailbox->context == nullptr) return;
      asio::post(*mailbox->context, [weak = std::move(weak), response = std::move(response)]() mutable {
        if (const std::shared_ptr<Session> session = weak.lock()) session->Answer(response);
      });
    });
    DropBody();
  }

  void DropBody() {
    std::string().swap(request_.body);
    lease_.Release();
  }

  void Answer(Response& response) {
    if (finishing_ || !parser_->keep_alive()) {
      Prepare(response, "close");
      Write<&Session::Close>();
    } else {
      Prepare(response, parser_->is_http_1_0() ? "keep-alive" : "");
      Write<&Session::AwaitRequest>();
    }
  }

  void Refuse(Response response) {
    DropBody();
    Prepare(response, "close");
    Write<&Session::Linger>();
  }

  void Prepare(Response& response, std::string_view connection) {
    if (setup_.options.on_response) setup_.options.on_response(request_, response);
    output_.clear();
    AppendHead(output_, response, connection);
    if (request_.method != "HEAD") output_ += response.body;
    ExpireAfter(limits().request_timeout);
  }

  template <auto Step>
  void Write() {
    if (tls_) {
      asio::async_write(*tls_, asio::buffer(output_), Then<Step>());
    } else {
      asio::async_write(socket_, asio::buffer(output_), Then<Step>());
    }
  }

  // Closing with unread bytes would reset the connection, and a client that is still sending would miss the refusal.
  void Linger() {
    ErrorCode ignored;
    std::ignore = socket_.shutdown(Socket::shutdown_send, ignored);
    input_.clear();
    Discard();
  }

  void Discard() {
    const Duration left = request_.started + limits().request_timeout - Clock::System().Steady();
    if (left <= 0s) {
      Close();
      return;
    }
    ExpireAfter(std::min(kRefusalPatience, left));
    socket_.async_read_some(input_.prepare(kBusyReadBytes), Then<&Session::Discard>());
  }

  // The timer is set again only for an earlier deadline, so a busy connection seldom touches it.
  void ExpireAfter(Duration wait) {
    deadline_ = Steady::now() + (setup_.surplus ? std::min(wait, kRefusalPatience) : wait);
    if (deadline_ < timer_.expiry()) SetTimer();
  }

  void SetTimer() {
    timer_.expires_at(deadline_);
    timer_.async_wait([session = shared_from_this()](ErrorCode cancelled) {
      if (cancelled || !session->socket_.is_open()) return;
      if (Steady::now() >= session->deadline_) {
        session->Close();
      } else {
        session->SetTimer();
      }
    });
  }

  const Setup setup_;
  Socket socket_;
  std::optional<asio::ssl::stream<Socket&>> tls_;
  Timer timer_;
  Steady::time_point deadline_;
  beast::flat_buffer input_;
  std::string output_;
  Request request_;
  std::optional<Parser> parser_;  // Set from a request's first byte until it is answered.
  Budget::Lease lease_;
  bool continued_ = false;
  bool finishing_ = false;
};

}  // namespace

std::shared_ptr<Connection> Connection::Start(Socket socket, Setup setup) {
  auto session = std::make_shared<Session>(std::move(socket), std::move(setup));
  session->Begin();
  return session;
}

}  // namespace oncelog::http
