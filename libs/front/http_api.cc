#include "front/http_api.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/json.h"
#include "front/gzip.h"
#include "tracking/parser.h"
#include "tracking/pixel.h"

namespace oncelog::front {
namespace {

using Kind = Route::Kind;
using std::string_view_literals::operator""sv;

constexpr std::string_view kTransparentGif =
    "GIF89a\1\0\1\0\x80\0\0\0\0\0\xff\xff\xff!\xf9\4\1\0\0\0\0,\0\0\0\0\1\0\1\0\0\2\2D\1\0;"sv;

// Clients drop their events on most statuses and resend them for ever on some, so only these few are used.
http::Response ResponseTo(const absl::Status& status) {
  switch (status.code()) {
    case absl::StatusCode::kOk:
      return {.body = R"({"success":true})"};
    case absl::StatusCode::kInvalidArgument:
      return http::Error(400, "bad_request", status.message());
    case absl::StatusCode::kOutOfRange:
      return http::Error(400, "too_large", status.message());
    case absl::StatusCode::kUnauthenticated:
      return http::Error(401, "unauthorized", status.message());
    case absl::StatusCode::kResourceExhausted:
      return http::Error(429, "overloaded", status.message());
    default:
      return http::Error(503, "unavailable", status.message());
  }
}

http::Response ResponseTo(const Refusal& refusal) {
  const std::string seconds = std::to_string(std::chrono::ceil<std::chrono::seconds>(refusal.wait).count());
  http::Response response = http::Error(429, refusal.code, refusal.message);
  response.headers = {{"Retry-After", seconds}, {"X-RateLimit-Reset", seconds}};
  return response;
}

http::Response Preflight(const http::Request& request) {
  return {.status = 204,
          .content_type = "",
          .headers = {{"Access-Control-Allow-Methods", "GET, POST, OPTIONS"},
                      {"Access-Control-Allow-Headers", std::string(request.Header("Access-Control-Request-Headers"))},
                      {"Access-Control-Max-Age", "604800"}}};
}

http::Response WrongMethod(const Route& route) {
  http::Response response = http::Error(405, "method_not_allowed", absl::StrCat("Use ", route.method(), "."));
  response.headers.emplace_back("Allow", absl::StrCat(route.method(), ", OPTIONS"));
  return response;
}

void AllowOrigin(std::string_view origin, std::vector<http::Field>& headers) {
  headers.emplace_back("Access-Control-Allow-Origin", std::string(origin.empty() ? "*" : origin));
  if (origin.empty()) return;
  headers.emplace_back("Access-Control-Allow-Credentials", "true");
  headers.emplace_back("Access-Control-Expose-Headers", "Retry-After, X-RateLimit-Reset, Date, ETag");
  headers.emplace_back("Vary", "Origin");
}

// The user of Basic authorization; empty for any other kind.
std::string BasicUser(std::string_view authorization) {
  constexpr std::string_view kScheme = "Basic ";
  std::string credentials;
  if (!absl::StartsWithIgnoreCase(authorization, kScheme) ||
      !absl::Base64Unescape(authorization.substr(kScheme.size()), &credentials)) {
    return {};
  }
  credentials.resize(std::min(credentials.find(':'), credentials.size()));
  return credentials;
}

absl::StatusOr<std::string> TakeJson(http::Request& request, const Route& route, const config::Limits& limits) {
  if (route.kind == Kind::kPixel) {
    const std::vector<http::Field> query = request.Query();
    tracking::Parameters parameters;
    for (const http::Field& parameter : query) parameters.emplace_back(parameter.name, parameter.value);
    return tracking::PixelBody(parameters);
  }
  const std::string encoding = absl::AsciiStrToLower(request.Header("Content-Encoding"));
  if (encoding.empty() || encoding == "identity") return std::move(request.body);
  if (encoding == "gzip" || encoding == "x-gzip") return Gunzip(request.body, limits.body_bytes);
  return absl::InvalidArgumentError("Content-Encoding must be gzip, or be left out.");
}

std::string StatusName(int status) { return std::to_string(status); }

}  // namespace

HttpApi::HttpApi(Gate& gate, std::string public_host, std::string_view browser_sdk)
    : gate_(gate),
      public_host_(std::move(public_host)),
      browser_sdk_("text/javascript; charset=utf-8", "public, max-age=3600", std::string(browser_sdk)),
      plain_metrics_("http", StatusName),
      tls_metrics_("https", StatusName) {}

void HttpApi::Handle(http::Request& request, http::Reply reply) {
  const Route route = FindRoute(request.Path());
  if (request.method == "OPTIONS") {
    reply(Preflight(request));
  } else if (route.kind == Kind::kUnknown) {
    reply(http::Error(404, "not_found", "There is no such route. Send events to /v1/batch or /v1/track."));
  } else if (request.method != route.method() && (request.method != "HEAD" || route.kind != Kind::kScript)) {
    reply(WrongMethod(route));
  } else if (route.kind == Kind::kTelemetry) {
    reply(ResponseTo(absl::OkStatus()));
  } else if (route.method() == "GET" && route.kind != Kind::kPixel) {
    absl::StatusOr<http::Response> response = Get(request, route);
    reply(response.ok() ? *std::move(response) : ResponseTo(response.status()));
  } else if (const absl::Status refusal = Track(request, route, reply); !refusal.ok()) {
    reply(ResponseTo(refusal));
  }
}

void HttpApi::Finish(const http::Request& request, http::Response& response) {
  if (request.method == "GET" && !std::ranges::contains(response.headers, "Cache-Control", &http::Field::name)) {
    response.headers.emplace_back("Cache-Control", "no-store, no-cache, max-age=0");
    if (FindRoute(request.Path()).kind == Kind::kPixel) {
      response.content_type = "image/gif";
      response.body = kTransparentGif;
    }
  }
  AllowOrigin(request.Header("Origin"), response.headers);
  (request.tls ? tls_metrics_ : plain_metrics_).Observe(response.status, request.started);
}

std::shared_ptr<http::Budget> HttpApi::ShareFor(const http::Request& request) {
  const auto source = Authenticate(request, "");
  return source.ok() ? (*source)->in_flight : gate_.sources().UnnamedInFlight();
}

absl::Status HttpApi::Track(http::Request& request, const Route& route, http::Reply& reply) {
  const std::size_t body_bytes = request.body.size();
  ASSIGN_OR_RETURN(const std::string json, TakeJson(request, route, gate_.limits()));
  tracking::Parser& parser = tracking::Parser::OfThisThread();
  const int nesting = gate_.limits().nesting;
  ASSIGN_OR_RETURN(const tracking::Upload* upload,
                   route.kind == Kind::kBatch ? parser.ParseBatch(json, nesting) : parser.ParseEvent(json, nesting));
  ASSIGN_OR_RETURN(std::shared_ptr<const Source> source, Authenticate(request, upload->write_key));
  if (const auto refusal = gate_.admission().Admit({*upload, *source, route.type, body_bytes, !route.blind})) {
    reply(ResponseTo(*refusal));
    return absl::OkStatus();
  }

  const std::string client_ip = gate_.proxies().ClientAddress(request.peer, request.headers);
  // RudderStack's browser library shares its paths with servers, but only browsers send an Origin.
  const bool from_device = route.from_device || !request.Header("Origin").empty();
  gate_.Store(*upload, std::move(source),
              {.route_type = route.type, .client_ip = client_ip, .from_device = from_device},
              [reply = std::move(reply)](const absl::Status& status, auto) mutable { reply(ResponseTo(status)); });
  return absl::OkStatus();
}

absl::StatusOr<http::Response> HttpApi::Get(const http::Request& request, const Route& route) {
  if (route.kind == Kind::kScript) return browser_sdk_.Serve(request);
  if (route.kind != Kind::kPolicy) return Settings(request, route);
  RETURN_IF_ERROR(Authenticate(request, "").status());
  if (const auto policy = gate_.admission().policy()) return policy->document().Serve(request);
  return absl::UnavailableError("The catalog has not been read yet.");
}

absl::StatusOr<http::Response> HttpApi::Settings(const http::Request& request, const Route& route) {
  if (route.kind == Kind::kRudderSettings) {
    ASSIGN_OR_RETURN(const std::shared_ptr<const Source> source, Authenticate(request, ""));
    return http::Response{.body = absl::StrCat(R"({"source":{"id":)", JsonString(source->name),
                                               R"(,"enabled":true,"config":{},"destinations":[]}})")};
  }
  if (gate_.sources().Find(route.write_key) == nullptr) return UnknownWriteKey();
  const std::string api_host = absl::StrCat(public_host_.empty() ? request.Header("Host") : public_host_, "/v1");
  return http::Response{.body =
                            absl::StrCat(R"({"integrations":{"Segment.io":{"apiKey":)", JsonString(route.write_key),
                                         R"(,"apiHost":)", JsonString(api_host), R"(}},"metrics":{"sampleRate":0}})")};
}

// Clients discard their events on a 401, so every place is tried: Basic credentials may be meant for a proxy.
absl::StatusOr<std::shared_ptr<const Source>> HttpApi::Authenticate(const http::Request& request,
                                                                    std::string_view body_key) {
  const Sources& sources = gate_.sources();
  if (auto source = sources.Find(BasicUser(request.Header("Authorization")))) return source;
  if (auto source = sources.Find(body_key)) return source;
  if (auto source = sources.Find(request.Parameter("writeKey").value_or(""))) return source;
  return UnknownWriteKey();
}

}  // namespace oncelog::front
