// Who may use the routes of the admin HTTP port, and what keeps other sites in a user's browser out.
#pragma once

#include <optional>

#include "config/config.h"
#include "http/router.h"

namespace oncelog::admin {

// The answer to a request that must not reach a route with these needs.
std::optional<http::Response> Refusal(const config::Admin& settings, const http::Request& request,
                                      http::Router::Needs needs);

// The same for the metrics and health checks, which need no token but name sources, flows and events.
std::optional<http::Response> RefusalOfProbe(const config::Admin& settings, const http::Request& request);

// Forbids framing, embedding and outside content, and says in `Oncelog-Access` what the request's token allows.
void AddHeaders(const config::Admin& settings, const http::Request& request, http::Response& response);

}  // namespace oncelog::admin
