#include "http/server.h"

#include <future>
#include <list>
#include <thread>

#include "support/certificate.h"
#include "support/raw_client.h"

namespace oncelog::http {
namespace {

using testing::Must;
using testing::RawClient;

SteadyTime In(Duration time) { return Clock::System().Steady() + time; }

void WaitUntil(const std::function<bool()>& condition) {
  for (const SteadyTime deadline = In(30s); !condition() && In(0s) < deadline;) std::this_thread::sleep_for(1ms);
  REQUIRE(condition());
}

// Echoes each body, and leaves the answer to /hold to the test.
struct Echo {
  explicit Echo(config::Limits limits = {}, Listener listener = {"127.0.0.1:0"})
      : budget(std::make_shared<Budget>(limits.in_flight_bytes)) {
    const auto handler = [this](Request& request, Reply reply) {
      if (request.Path() == "/hold") {
        held.set_value(std::move(reply));
      } else {
        reply({.body = request.body.empty() ? request.peer : request.body,
               .headers = {{"X-Echo", request.Parameter("echo").value_or("")}}});
      }
    };
    server =
        Must(Server::Start({.listeners = {std::move(listener)},
                            .limits = limits,
                            .threads = 2,
                            .handler = handler,
                            .on_response = [](const Request&, Response& r) { r.headers.emplace_back("X-Seen", "1"); },
                            .on_connection = [this](int change) { open += change; },
                            .budget = budget}));
    port = server->port(0);
  }

  Reply Hold(const RawClient& client) {
    REQUIRE(client.Send(RawClient::Get("/hold")));
    return held.get_future().get();
  }

  std::promise<Reply> held;
  std::atomic<int> open = 0;
  std::shared_ptr<Budget> budget;
  std::unique_ptr<Server> server;
  int port = 0;
};

constexpr std::string_view kChunkedHead = "POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n";

TEST_CASE("one connection serves many requests, pipelined ones in order") {
  Echo echo;
  RawClient client(echo.port);
  CHECK(client.Ask(RawClient::Get("/")).body == "127.0.0.1");
  const std::string large(3 * kMiB, 'x');
  CHECK((client.Ask(RawClient::Post("/", large)).body == large));
  CHECK(client.Ask(RawClient::Post("/", "one") + RawClient::Post("/", "two")).body == "one");
  CHECK(client.Receive().body == "two");
}

TEST_CASE("a chunked request may arrive a byte at a time") {
  Echo echo;
  RawClient client(echo.port);
  for (const char byte : absl::StrCat(kChunkedHead, "3\r\nabc\r\n2;x=y\r\nde\r\n0\r\nTrailer: 1\r\n\r\n")) {
    REQUIRE(client.Send({&byte, 1}));
    std::this_thread::sleep_for(200us);
  }
  CHECK(client.Receive().body == "abcde");
}

TEST_CASE("a client that expects 100 is told to go on, unless its body is too large") {
  Echo echo({.body_bytes = 10});
  RawClient client(echo.port);
  CHECK(client.Ask("POST / HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: 2\r\n\r\n").status == 100);
  CHECK(client.Ask("hi").body == "hi");
  CHECK(client.Ask("POST / HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: 11\r\n\r\n").status == 400);
}

TEST_CASE("the connection ends when the client asks for that, or speaks HTTP/1.0") {
  Echo echo;
  for (const std::string& request :
       {RawClient::Get("/", "Connection: close\r\n"), std::string("GET / HTTP/1.0\r\n\r\n")}) {
    RawClient client(echo.port);
    CHECK(client.Ask(request).head.contains("Connection: close"));
    CHECK(client.Closed());
  }
}

TEST_CASE("the answer to HEAD has no body") {
  Echo echo;
  RawClient client(echo.port);
  REQUIRE(client.Send("HEAD / HTTP/1.1\r\nConnection: close\r\n\r\n"));
  CHECK(client.Receive(/*has_body=*/false).head.contains("Content-Length: 9"));
  CHECK(client.Closed());
}

TEST_CASE("a query is decoded, and cannot add a header") {
  Echo echo;
  RawClient client(echo.port);
  CHECK(client.Ask(RawClient::Get("/?a&echo=x+y%21%zz")).head.contains("X-Echo: x y!%zz\r\n"));
  CHECK_FALSE(client.Ask(RawClient::Get("/?echo=a%0D%0AInjected:+1")).head.contains("Injected"));
}

TEST_CASE("a body at the limit passes, and a client that sends all of a larger one can read the refusal") {
  Echo echo({.body_bytes = 1000});
  CHECK(RawClient(echo.port).Ask(RawClient::Post("/", std::string(1000, 'x'))).status == 200);
  for (const std::string& request :
       {RawClient::Post("/", std::string(1001, 'x')), RawClient::Post("/", std::string(32 * kMiB, 'x')),
        absl::StrCat(kChunkedHead, "3e8\r\n", std::string(1000, 'x'), "\r\n1\r\nx\r\n0\r\n\r\n")}) {
    const RawClient::Answer answer = RawClient(echo.port).Ask(request);
    CHECK(answer.status == 400);
    CHECK(answer.body == R"({"code":"too_large","message":"The body is larger than 1000 bytes."})");
    CHECK(answer.head.contains("X-Seen"));
  }
}

TEST_CASE("what is not HTTP, or has no end, gets 400") {
  Echo echo;
  const std::string endless(4 * kHeadBytesMax, 'x');
  for (const std::string& request :
       {std::string("hello there\r\n\r\n"), std::string("POST / HTTP/1.1\r\nContent-Length: -1\r\n\r\n"),
        RawClient::Post("/", "0\r\n\r\n", "Transfer-Encoding: chunked\r\n"), "GET /" + endless,
        "GET / HTTP/1.1\r\nA: " + endless, absl::StrCat(kChunkedHead, "1;", endless)}) {
    RawClient client(echo.port);
    CHECK(client.Ask(request).status == 400);
    CHECK(client.Closed());
  }
}

TEST_CASE("a connection past the limit is told to retry, until another closes") {
  Echo echo({.connections = 2});
  std::list<RawClient> clients;
  for (int i = 0; i < 2; ++i) CHECK(clients.emplace_back(echo.port).Ask(RawClient::Get("/")).status == 200);
  const RawClient::Answer refusal = RawClient(echo.port).Ask(RawClient::Post("/", "x"));
  CHECK(refusal.status == 429);
  CHECK(refusal.head.contains("Retry-After: 1\r\n"));
  clients.pop_back();
  WaitUntil([&] { return echo.open == 1; });
  CHECK(RawClient(echo.port).Ask(RawClient::Get("/")).status == 200);
}

TEST_CASE("bytes in flight are bounded over all connections, and count only once they arrive") {
  Echo echo({.body_bytes = 1000, .in_flight_bytes = 1000});
  const std::string request = RawClient::Post("/", std::string(1000, 'x'));
  RawClient slow(echo.port);
  REQUIRE(slow.Send(request.substr(0, request.size() - 400)));
  WaitUntil([&] { return echo.budget->used() == 600; });
  CHECK(RawClient(echo.port).Ask(RawClient::Post("/", std::string(401, 'x'))).status == 429);
  CHECK(RawClient(echo.port).Ask(RawClient::Post("/", std::string(400, 'x'))).status == 200);
  CHECK(slow.Ask(std::string(400, 'x')).status == 200);
  CHECK(echo.budget->used() == 0);
}

TEST_CASE("a client that trickles its request is cut off") {
  Echo echo({.request_timeout = 200ms});
  RawClient client(echo.port);
  REQUIRE(client.Send("POST / HTTP/1.1\r\nContent-Length: 100000\r\n\r\n"));
  WaitUntil([&] { return !client.Send("x"); });
  CHECK(echo.budget->used() == 0);
}

TEST_CASE("an idle client is cut off, but not one that waits for its answer") {
  Echo echo({.request_timeout = 500ms, .idle_timeout = 600ms});
  RawClient waiting(echo.port);
  Reply reply = echo.Hold(waiting);
  CHECK(RawClient(echo.port).Closed());
  reply({.body = "late"});
  CHECK(waiting.Receive().body == "late");
  CHECK(waiting.Closed());
}

TEST_CASE("a TLS handshake that never comes is cut off") {
  const testing::Certificate certificate;
  Echo echo({.request_timeout = 100ms}, {"127.0.0.1:0", certificate.tls()});
  CHECK(RawClient(echo.port).Closed());
}

TEST_CASE("draining closes idle connections and answers the busy ones") {
  Echo echo;
  RawClient idle(echo.port);
  CHECK(idle.Ask(RawClient::Get("/")).status == 200);
  RawClient busy(echo.port);
  Reply reply = echo.Hold(busy);
  const std::jthread draining([&] { echo.server->Drain(In(1h)); });
  CHECK(idle.Closed());
  CHECK_FALSE(RawClient(echo.port).connected());
  reply({});
  CHECK(busy.Receive().head.contains("Connection: close"));
}

TEST_CASE("draining gives up at its deadline, a later answer is harmless, and the port is free at once") {
  Echo echo;
  RawClient client(echo.port);
  Reply reply = echo.Hold(client);
  echo.server->Drain(In(20ms));
  CHECK(client.Closed());
  CHECK(echo.open == 0);
  echo.server.reset();
  reply({});
  CHECK(Echo({}, {absl::StrCat("127.0.0.1:", echo.port)}).port == echo.port);
}

TEST_CASE("a failure to start names its cause") {
  const Echo echo;
  const auto failure = [](Listener listener) {
    return std::string(Server::Start({.listeners = {std::move(listener)}}).status().message());
  };
  const std::string taken = absl::StrCat("127.0.0.1:", echo.port);
  CHECK(failure({taken}) == absl::StrCat("listen on ", taken, ": Address already in use"));
  CHECK(failure({"127.0.0.1"}).contains("127.0.0.1"));
  CHECK(failure({"127.0.0.1:0", {"missing.pem", "missing.key"}}).contains("missing.pem"));
  const testing::Certificate one;
  const testing::Certificate other;
  CHECK(failure({"127.0.0.1:0", {one.tls().certificate, other.tls().key}}).contains(other.tls().key));
}

}  // namespace
}  // namespace oncelog::http
