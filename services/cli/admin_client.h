#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "cli/route.h"
#include "oncelog/v1/admin.pb.h"

namespace oncelog::cli {

// Calls oncelog.v1.Admin, wherever it runs.
class AdminClient {
 public:
  // Gets whole lines, or none: it is called a few times a second even while nothing arrives. False ends the call.
  using Sink = std::function<bool(std::string_view lines)>;

  static absl::StatusOr<AdminClient> Connect(const config::Config& config, Use use);

  // Keeps `request` at the place reached, and goes on from there after an outage; with `stop_at_end`, after a short
  // one. A queue that is missing counts as empty if `expected`, and is NotFound otherwise.
  absl::Status Tail(v1::TailRequest& request, bool expected, const Sink& sink) const;

  absl::StatusOr<v1::StatusResponse> Status() const;
  absl::Status RetireNode(const std::string& node) const;
  absl::StatusOr<v1::SkipGapResponse> SkipGap(const std::string& target) const;
  absl::Status RemoveFlow(const std::string& flow) const;
  absl::StatusOr<v1::AuditResponse> Audit(const v1::AuditRequest& request) const;
  absl::StatusOr<v1::TraceResponse> Trace(const std::string& message_id) const;
  absl::StatusOr<v1::GreyResponse> Grey(const std::string& rule) const;

 private:
  AdminClient(Route route, std::string token) : route_(std::move(route)), token_(std::move(token)) {}

  absl::Status TailOnce(v1::TailRequest& request, const Sink& sink) const;
  template <class Response, class Method, class Request>
  absl::StatusOr<Response> Call(Method method, const Request& request, Duration timeout = 5min) const;
  absl::Status Explain(const absl::Status& status) const;

  Route route_;
  std::string token_;
};

}  // namespace oncelog::cli
