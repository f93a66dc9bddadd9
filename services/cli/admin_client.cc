#include "cli/admin_client.h"

#include <grpcpp/channel.h>
#include <grpcpp/client_context.h>

#include <algorithm>
#include <thread>

#include "absl/strings/str_cat.h"
#include "cli/output.h"
#include "oncelog/v1/admin.grpc.pb.h"
#include "rpc/status.h"
#include "stream/embedded_chunk.h"

namespace oncelog::cli {
namespace {

using Stub = v1::Admin::Stub;

constexpr Duration kRetryPause = 200ms;
constexpr Duration kOutageMax = 5s;
// Longer than a dead producer's open transaction can hold readers up.
constexpr Duration kStallMax = 90s;
constexpr Duration kScanTimeout = 24h;  // For calls that may read all that is retained.

void Authorize(grpc::ClientContext& call, const std::string& token) {
  if (!token.empty()) call.AddMetadata("authorization", "Bearer " + token);
}

// A server that stops cancels its calls.
bool IsOutage(const absl::Status& status) { return absl::IsUnavailable(status) || absl::IsCancelled(status); }

SteadyTime Now() { return Clock::System().Steady(); }

absl::Status UnpackIntoLines(v1::TailBatch& batch) {
  std::string plain;
  for (const std::string& chunk : batch.chunks()) {
    ASSIGN_OR_RETURN(const std::vector<stream::Record> records, stream::embedded::UnpackChunk(chunk, plain));
    for (const stream::Record& record : records) batch.mutable_lines()->append(record.value).push_back('\n');
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<AdminClient> AdminClient::Connect(const config::Config& config, Use use) {
  ASSIGN_OR_RETURN(Route route, OpenRoute(config, use));
  return AdminClient(std::move(route), config.admin.token);
}

absl::Status AdminClient::Tail(v1::TailRequest& request, bool expected, const Sink& sink) const {
  std::optional<SteadyTime> failing_since;
  do {
    const absl::Status status = TailOnce(request, [&](std::string_view lines) {
      failing_since.reset();
      return sink(lines);
    });
    if (absl::IsNotFound(status) && expected && !request.has_resume()) {
      request.set_from_start(true);  // Whatever it holds once it exists came after this moment.
      if (request.stop_at_end()) break;
    } else if (!IsOutage(status) || (request.stop_at_end() && Now() - failing_since.value_or(Now()) > kOutageMax)) {
      return Explain(status);
    } else if (!failing_since) {
      failing_since = Now();
      if (!request.stop_at_end()) Complain(absl::StrCat("waiting for ", route_.description, ": ", status.message()));
    }
    std::this_thread::sleep_for(kRetryPause);
  } while (sink({}));
  return absl::OkStatus();
}

absl::Status AdminClient::TailOnce(v1::TailRequest& request, const Sink& sink) const {
  grpc::ClientContext call;
  Authorize(call, token_);
  Stub stub(route_.channel);
  request.set_chunk_format(stream::embedded::kChunkFormat);
  const auto reader = stub.Tail(&call, request);
  std::optional<absl::Status> ended_here;
  SteadyTime moved_at = Now();
  for (v1::TailBatch batch; !ended_here && reader->Read(&batch);) {
    const bool moved = !std::ranges::equal(batch.cursor().next(), request.resume().next());
    *request.mutable_resume() = batch.cursor();
    if (const absl::Status status = UnpackIntoLines(batch); !status.ok() || !sink(batch.lines())) ended_here = status;
    if (moved) moved_at = Now();
    if (request.stop_at_end() && Now() - moved_at > kStallMax) {
      ended_here = absl::DeadlineExceededError(absl::StrCat("stopped before the end: nothing came from ",
                                                            route_.description, " for ", kStallMax / 1s, " s"));
    }
  }
  if (ended_here) call.TryCancel();
  return ended_here.value_or(rpc::FromGrpc(reader->Finish()));
}

template <class Response, class Method, class Request>
absl::StatusOr<Response> AdminClient::Call(Method method, const Request& request, Duration timeout) const {
  grpc::ClientContext call;
  Authorize(call, token_);
  call.set_deadline(std::chrono::system_clock::now() + timeout);
  Response response;
  RETURN_IF_ERROR(Explain(rpc::FromGrpc(std::invoke(method, Stub(route_.channel), &call, request, &response))));
  return response;
}

absl::Status AdminClient::Explain(const absl::Status& status) const {
  return IsOutage(status) ? While("cannot reach " + route_.description, status) : status;
}

absl::StatusOr<v1::StatusResponse> AdminClient::Status() const {
  return Call<v1::StatusResponse>(&Stub::Status, v1::StatusRequest());
}

absl::Status AdminClient::RetireNode(const std::string& node) const {
  v1::RetireNodeRequest request;
  request.set_node(node);
  return Call<v1::RetireNodeResponse>(&Stub::RetireNode, request).status();
}

absl::StatusOr<v1::SkipGapResponse> AdminClient::SkipGap(const std::string& target) const {
  v1::SkipGapRequest request;
  request.set_target(target);
  return Call<v1::SkipGapResponse>(&Stub::SkipGap, request);
}

absl::Status AdminClient::RemoveFlow(const std::string& flow) const {
  v1::RemoveFlowRequest request;
  request.set_flow(flow);
  return Call<v1::RemoveFlowResponse>(&Stub::RemoveFlow, request).status();
}

absl::StatusOr<v1::AuditResponse> AdminClient::Audit(const v1::AuditRequest& request) const {
  return Call<v1::AuditResponse>(&Stub::Audit, request, kScanTimeout);
}

absl::StatusOr<v1::GreyResponse> AdminClient::Grey(const std::string& rule) const {
  v1::GreyRequest request;
  request.set_rule(rule);
  return Call<v1::GreyResponse>(&Stub::Grey, request);
}

absl::StatusOr<v1::TraceResponse> AdminClient::Trace(const std::string& message_id) const {
  v1::TraceRequest request;
  request.set_message_id(message_id);
  return Call<v1::TraceResponse>(&Stub::Trace, request, kScanTimeout);
}

}  // namespace oncelog::cli
