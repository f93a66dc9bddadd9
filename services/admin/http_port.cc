#include "admin/http_port.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/json.h"
#include "metrics/metrics.h"

namespace oncelog::admin {
namespace {

http::Response Verdict(const std::vector<metrics::Health::Finding>& findings) {
  const std::string list = absl::StrJoin(findings, ",", [](std::string* out, const metrics::Health::Finding& finding) {
    absl::StrAppend(out, R"({"part":)", JsonString(finding.part), R"(,"problem":)", JsonString(finding.problem), "}");
  });
  return {.status = findings.empty() ? 200 : 503,
          .body = absl::StrCat(R"({"ok":)", findings.empty() ? "true" : "false", R"(,"findings":[)", list, "]}\n")};
}

}  // namespace

http::Response Answer(const http::Request& request, const metrics::Health& health) {
  if (request.method != "GET" && request.method != "HEAD") {
    http::Response refusal = http::Error(405, "method_not_allowed", "use GET");
    refusal.headers.push_back({.name = "Allow", .value = "GET, HEAD"});
    return refusal;
  }
  const std::string_view path = request.Path();
  if (path == "/metrics")
    return {.content_type = "text/plain; version=0.0.4; charset=utf-8", .body = metrics::Render()};
  if (path == "/healthz") return Verdict(health.Unhealthy());
  if (path == "/readyz") return Verdict(health.Unready());
  if (path == "/livez") return Verdict({});
  return http::Error(404, "not_found", "this port serves /metrics, /healthz, /readyz and /livez");
}

absl::StatusOr<std::unique_ptr<http::Server>> StartHttpPort(const config::Admin& settings,
                                                            const metrics::Health& health, const http::Router& routes) {
  return http::Server::Start({
      .listeners = {{.address = settings.http, .tls = settings.tls}},
      .limits = {.body_bytes = 64 * kKiB, .connections = 1000, .in_flight_bytes = 16 * kMiB},
      .handler =
          [&health, &routes](http::Request& request, http::Reply reply) {
            if (!routes.With(request,
                             [&](const http::Router::Route& route) { route.handler(request, std::move(reply)); })) {
              reply(Answer(request, health));
            }
          },
  });
}

}  // namespace oncelog::admin
