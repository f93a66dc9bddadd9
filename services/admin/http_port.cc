#include "admin/http_port.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "admin/guard.h"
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

std::optional<http::Response> AnswerProbe(std::string_view path, const metrics::Health& health) {
  if (path == "/metrics") {
    return http::Response{.content_type = "text/plain; version=0.0.4; charset=utf-8", .body = metrics::Render()};
  }
  if (path == "/healthz") return Verdict(health.Unhealthy());
  if (path == "/readyz") return Verdict(health.Unready());
  if (path == "/livez") return Verdict({});
  return std::nullopt;
}

}  // namespace

void Answer(const config::Admin& settings, const metrics::Health& health, const http::Router& routes,
            http::Request& request, http::Reply reply) {
  const bool reads = request.method == "GET" || request.method == "HEAD";
  if (auto answer = reads ? AnswerProbe(request.Path(), health) : std::nullopt) {
    reply(RefusalOfProbe(settings, request).value_or(*std::move(answer)));
    return;
  }
  const bool routed = routes.With(request, [&](const http::Router::Route& route) {
    if (auto refusal = Refusal(settings, request, route.needs)) {
      reply(*std::move(refusal));
    } else {
      route.handler(request, std::move(reply));
    }
  });
  if (routed) return;
  http::Response refusal = reads ? http::Error(404, "not_found", "this process serves no such path")
                                 : http::Error(405, "method_not_allowed", "use GET");
  if (!reads) refusal.headers.push_back({.name = "Allow", .value = "GET, HEAD"});
  reply(std::move(refusal));
}

absl::StatusOr<std::unique_ptr<http::Server>> StartHttpPort(const config::Admin& settings,
                                                            const metrics::Health& health, const http::Router& routes) {
  return http::Server::Start({
      .listeners = {{.address = settings.http, .tls = settings.tls}},
      .limits = {.body_bytes = 2 * kMiB, .connections = 1000, .in_flight_bytes = 32 * kMiB},
      .handler = [settings, &health, &routes](
                     http::Request& request,
                     http::Reply reply) { Answer(settings, health, routes, request, std::move(reply)); },
      .on_response = [settings](const http::Request& request,
                                http::Response& response) { AddHeaders(settings, request, response); },
  });
}

}  // namespace oncelog::admin
