#pragma once

#include <string>

#include "front/document.h"
#include "front/gate.h"
#include "front/request_metrics.h"
#include "front/routes.h"
#include "http/server.h"

namespace oncelog::front {

// The Segment-compatible tracking API. Thread-safe.
class HttpApi {
 public:
  HttpApi(Gate& gate, std::string public_host, std::string_view browser_sdk);

  void Handle(http::Request& request, http::Reply reply);
  // What every response gets, the server's own refusals too.
  void Finish(const http::Request& request, http::Response& response);
  // Whose bytes in flight a request's body counts as, while only its head is known.
  std::shared_ptr<http::Budget> ShareFor(const http::Request& request);

 private:
  // Takes `reply` if it returns OK.
  absl::Status Track(http::Request& request, const Route& route, http::Reply& reply);
  absl::StatusOr<http::Response> Get(const http::Request& request, const Route& route);
  absl::StatusOr<http::Response> Settings(const http::Request& request, const Route& route);
  absl::StatusOr<std::shared_ptr<const Source>> Authenticate(const http::Request& request, std::string_view body_key);

  Gate& gate_;
  std::string public_host_;
  Document browser_sdk_;
  RequestMetrics plain_metrics_;
  RequestMetrics tls_metrics_;
};

}  // namespace oncelog::front
