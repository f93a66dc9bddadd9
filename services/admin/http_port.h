// The admin HTTP port: /metrics, /healthz, /readyz and /livez, which are open to all, and the services' own routes.
#pragma once

#include <memory>

#include "config/config.h"
#include "http/router.h"
#include "metrics/health.h"

namespace oncelog::admin {

void Answer(const config::Admin& settings, const metrics::Health& health, const http::Router& routes,
            http::Request& request, http::Reply reply);

// Listens on `settings.http` before it returns. `health` and `routes` must outlive the result.
absl::StatusOr<std::unique_ptr<http::Server>> StartHttpPort(const config::Admin& settings,
                                                            const metrics::Health& health, const http::Router& routes);

}  // namespace oncelog::admin
