#include "admin/guard.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "config/address.h"
#include "rpc/authorization.h"

namespace oncelog::admin {
namespace {

using Needs = http::Router::Needs;

// The most that the request's token is good for.
Needs Granted(const config::Admin& settings, const http::Request& request) {
  const std::string_view authorization = request.Header("Authorization");
  if (settings.token.empty() || rpc::IsBearerOf(authorization, settings.token)) return Needs::kEditToken;
  const bool reads = !settings.read_token.empty() && rpc::IsBearerOf(authorization, settings.read_token);
  return reads ? Needs::kReadToken : Needs::kNothing;
}

// A site that points its own name at 127.0.0.1 is same-origin to the browser. Only its Host gives it away.
bool NamesLoopback(std::string_view host) {
  if (host.empty()) return true;  // No browser leaves it out.
  const bool has_port = host.contains(':') && !host.ends_with(']');
  const auto address = config::Address::Parse(absl::StrCat(absl::AsciiStrToLower(host), has_port ? "" : ":80"));
  return address.ok() && address->loopback();
}

// Browsers send Sec-Fetch-Site to HTTPS and loopback addresses, and Origin with every write and cross-origin read.
bool ComesFromAnotherSite(const http::Request& request) {
  if (const std::string_view site = request.Header("Sec-Fetch-Site"); !site.empty()) {
    return site != "same-origin" && site != "none";
  }
  const std::string_view origin = request.Header("Origin");
  return !origin.empty() && !absl::EndsWithIgnoreCase(origin, absl::StrCat("://", request.Header("Host")));
}

std::optional<http::Response> RefusalOfHost(const config::Admin& settings, const http::Request& request) {
  if (!settings.token.empty() || NamesLoopback(request.Header("Host"))) return std::nullopt;
  return http::Error(403, "foreign_host",
                     "without admin.token, this port answers only as localhost, 127.0.0.1 or [::1]");
}

}  // namespace

// A scraper may reach loopback by any name. It sends no Accept-Language, which a page can empty but not leave out.
std::optional<http::Response> RefusalOfProbe(const config::Admin& settings, const http::Request& request) {
  const auto is_language = [](const http::Field& field) {
    return absl::EqualsIgnoreCase(field.name, "Accept-Language");
  };
  return std::ranges::any_of(request.headers, is_language) ? RefusalOfHost(settings, request) : std::nullopt;
}

std::optional<http::Response> Refusal(const config::Admin& settings, const http::Request& request, Needs needs) {
  if (needs == Needs::kNothing) return std::nullopt;
  if (ComesFromAnotherSite(request))
    return http::Error(403, "cross_site", "pages of other sites may not use this port");
  if (auto refusal = RefusalOfHost(settings, request)) return refusal;
  const Needs granted = Granted(settings, request);
  if (granted >= needs) return std::nullopt;
  if (granted == Needs::kReadToken)
    return http::Error(403, "read_only", "this needs admin.token, not admin.read_token");
  http::Response refusal = http::Error(
      401, "unauthorized", "send `Authorization: Bearer TOKEN` with admin.token or, to read, admin.read_token");
  refusal.headers.push_back({.name = "WWW-Authenticate", .value = "Bearer"});
  return refusal;
}

void AddHeaders(const config::Admin& settings, const http::Request& request, http::Response& response) {
  const auto add = [&response](std::string name, std::string value) {
    response.headers.push_back({.name = std::move(name), .value = std::move(value)});
  };
  add("Content-Security-Policy",
      "default-src 'self'; object-src 'none'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
      "require-trusted-types-for 'script'");
  add("X-Frame-Options", "DENY");
  add("X-Content-Type-Options", "nosniff");
  add("Cross-Origin-Resource-Policy", "same-origin");
  add("Referrer-Policy", "same-origin");
  if (!std::ranges::contains(response.headers, "Cache-Control", &http::Field::name)) add("Cache-Control", "no-store");
  if (const Needs granted = Granted(settings, request); granted != Needs::kNothing) {
    add("Oncelog-Access", granted == Needs::kEditToken ? "edit" : "read");
  }
}

}  // namespace oncelog::admin
