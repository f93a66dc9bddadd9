// The admin HTTP port: /metrics, /healthz, /readyz and /livez. None of them needs the token.
#pragma once

#include <memory>

#include "config/config.h"
#include "http/router.h"
#include "metrics/health.h"

namespace oncelog::admin {

http::Response Answer(const http::Request& request, const metrics::Health& health);

// Listens on `settings.http` before it returns. `health` and `routes` must outlive the result.
absl::StatusOr<std::unique_ptr<http::Server>> StartHttpPort(const config::Admin& settings,
                                                            const metrics::Health& health, const http::Router& routes);

}  // namespace oncelog::admin
