#include "admin/http_port.h"

#include "support/checks.h"

namespace oncelog::admin {
namespace {

using Headers = std::vector<http::Field>;

class Port {
 public:
  Port() {
    using enum http::Router::Needs;
    const auto answer = [](http::Request&, http::Reply reply) { reply({.body = "routed"}); };
    registrations_ = {routes_.Add({"GET", "/page", kNothing, answer}),
                      routes_.Add({"GET", "/data", kReadToken, answer}),
                      routes_.Add({"POST", "/data", kEditToken, answer})};
  }

  http::Response Ask(const std::string& method, const std::string& target, const Headers& headers = {}) {
    http::Request request{.method = method, .target = target, .headers = headers};
    http::Response answer{.status = 0};
    Answer(settings, health, routes_, request, [&answer](http::Response response) { answer = std::move(response); });
    return answer;
  }
  int Read(const Headers& headers) { return Ask("GET", "/data", headers).status; }
  int Edit(const Headers& headers) { return Ask("POST", "/data", headers).status; }

  config::Admin settings;
  metrics::Health health;

 private:
  http::Router routes_;
  std::vector<http::Router::Registration> registrations_;
};

TEST_CASE_METHOD(Port, "the HTTP port tells ready from healthy from alive, with no token") {
  settings.token = "edit";
  metrics::Health::Probe probe(health, "filter.a.0", {});
  CHECK(Ask("GET", "/readyz").status == 503);
  probe.Halted("a \"gap\"");
  CHECK(Ask("GET", "/readyz").status == 200);
  CHECK(Ask("GET", "/livez").status == 200);
  CHECK(Ask("GET", "/healthz").status == 503);
  CHECK(Ask("GET", "/healthz").body.contains(R"([{"part":"filter.a.0","problem":"a \"gap\""}])"));
  probe.Working();
  CHECK(Ask("GET", "/healthz?verbose").status == 200);
  CHECK(Ask("GET", "/metrics", {{"Host", "pod.example:8090"}}).status == 200);
  CHECK(Ask("GET", "/other").status == 404);
  CHECK(Ask("POST", "/metrics").status == 405);
}

TEST_CASE_METHOD(Port, "either token reads, and only one edits") {
  settings.token = "edit";
  CHECK(Read({{"Authorization", "Bearer "}}) == 401);
  settings.read_token = "read";
  CHECK(Ask("GET", "/page").status == 200);
  CHECK(Read({}) == 401);
  CHECK(Read({{"Authorization", "Bearer other"}}) == 401);
  CHECK(Read({{"Authorization", "Bearer read"}, {"Host", "console.example"}}) == 200);
  CHECK(Edit({{"Authorization", "Bearer read"}}) == 403);
  CHECK(Read({{"Authorization", "bearer edit"}}) == 200);
  CHECK(Edit({{"Authorization", "Bearer edit"}}) == 200);
}

TEST_CASE_METHOD(Port, "with no token, the port answers only to the names of loopback") {
  for (const char* host : {"127.0.0.1:8090", "LocalHost:9000", "localhost", "[::1]:8090", "[::1]"}) {
    CHECK(Edit({{"Host", host}}) == 200);
  }
  for (const char* host : {"other.example:8090", "127.0.0.1.example", "localhost.example:8090", "0.0.0.0:8090", ":"}) {
    CHECK(Read({{"Host", host}, {"Sec-Fetch-Site", "same-origin"}}) == 403);
  }
  for (const char* probe : {"/metrics", "/healthz"}) {
    CHECK(Ask("GET", probe, {{"Host", "other.example:8090"}, {"accept-language", ""}}).status == 403);
    CHECK(Ask("GET", probe, {{"Host", "localhost:8090"}, {"Accept-Language", "en"}}).status == 200);
    CHECK(Ask("GET", probe, {{"Host", "host.docker.internal:8090"}}).status == 200);
  }
}

TEST_CASE_METHOD(Port, "other sites may link to the page, and do nothing else") {
  const http::Field host{"Host", "127.0.0.1:8090"};
  CHECK(Edit({host, {"Origin", "http://127.0.0.1:8090"}}) == 200);
  CHECK(Read({host, {"Sec-Fetch-Site", "none"}}) == 200);
  for (const http::Field& mark : Headers{{"Origin", "http://127.0.0.1:3000"},
                                         {"Origin", "null"},
                                         {"Sec-Fetch-Site", "same-site"},
                                         {"Sec-Fetch-Site", "cross-site"}}) {
    CHECK(Read({host, mark}) == 403);
    CHECK(Edit({host, mark}) == 403);
    CHECK(Ask("GET", "/page", {host, mark}).status == 200);
  }
}

}  // namespace
}  // namespace oncelog::admin
