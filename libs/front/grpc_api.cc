#include "front/grpc_api.h"

#include <deque>
#include <mutex>
#include <optional>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "front/grpc_messages.h"
#include "front/request_metrics.h"
#include "oncelog/v1/ingest.grpc.pb.h"
#include "rpc/server.h"
#include "rpc/status.h"
#include "tracking/parser.h"

namespace oncelog::front {
namespace {

using Answer = absl::StatusOr<grpc::ByteBuffer>;
using Outcomes = std::span<const tracking::Outcome>;

// Requests of one stream that may wait for the disk together, and so share a sync.
constexpr std::size_t kUnansweredMax = 64;

// gRPC itself answers an oversize message with RESOURCE_EXHAUSTED, so that code cannot also mean "try again".
absl::Status ForClient(const absl::Status& status) {
  if (status.ok() || absl::IsUnauthenticated(status)) return status;
  if (absl::IsOutOfRange(status) || absl::IsInvalidArgument(status))
    return absl::InvalidArgumentError(status.message());
  return absl::UnavailableError(status.message());
}

// Static, as an answer may come after the service is gone.
RequestMetrics& Metrics() {
  static RequestMetrics metrics("grpc",
                                [](int code) { return absl::StatusCodeToString(static_cast<absl::StatusCode>(code)); });
  return metrics;
}

std::string ClientAddress(const Gate& gate, const grpc::CallbackServerContext& context) {
  std::vector<http::Field> headers;
  for (const auto& [name, value] : context.client_metadata()) {
    headers.emplace_back(std::string(name.data(), name.size()), std::string(value.data(), value.size()));
  }
  const std::string peer = http::PercentDecode(context.peer());  // "ipv4:HOST:PORT" or "ipv6:[HOST]:PORT".
  return gate.proxies().ClientAddress(std::string_view(peer).substr(peer.find(':') + 1), headers);
}

// Is done with `message` when it returns.
void Submit(Gate& gate, const grpc::ByteBuffer& message, std::string_view client_ip, Gate::Done on_answer) {
  Gate::Done done = [on_answer = std::move(on_answer), started = Clock::System().Steady()](const absl::Status& result,
                                                                                           Outcomes outcomes) mutable {
    const absl::Status status = ForClient(result);
    Metrics().Observe(status.raw_code(), started);
    on_answer(status, outcomes);
  };
  SendRequestView request;
  if (const absl::Status parsed = request.Parse(message); !parsed.ok()) {
    done(parsed, {});
    return;
  }
  std::shared_ptr<const Source> source = gate.sources().Find(request.write_key);
  const absl::StatusOr<const tracking::Upload*> upload =
      source ? tracking::Parser::OfThisThread().ParseList(request.events, gate.limits().nesting) : UnknownWriteKey();
  if (!upload.ok()) {
    done(upload.status(), {});
  } else if (const auto refusal = gate.admission().Admit({.upload = **upload, .source = *source})) {
    done(absl::ResourceExhaustedError(absl::StrCat(refusal->code, ": ", refusal->message)), {});
  } else {
    gate.Store(**upload, std::move(source), {.client_ip = client_ip}, std::move(done));
  }
}

// A call ends when it is cancelled, without waiting for the disk. So both gRPC and the answer to come own it.
class Call final : public grpc::ServerUnaryReactor {
 public:
  static std::shared_ptr<Call> Start(grpc::ByteBuffer& response) {
    auto call = std::make_shared<Call>(response);
    call->self_ = call;
    return call;
  }
  explicit Call(grpc::ByteBuffer& response) : response_(response) {}

  void End(const absl::Status& status, Outcomes outcomes) {
    if (ended_.exchange(true)) return;
    if (status.ok()) response_ = SendResponseOf(outcomes);
    Finish(rpc::ToGrpc(status));
  }

 private:
  void OnCancel() override { End(absl::CancelledError(), {}); }
  void OnDone() override { self_.reset(); }

  grpc::ByteBuffer& response_;
  std::atomic<bool> ended_ = false;
  std::shared_ptr<Call> self_;
};

// Owned by the service until gRPC is done with it, and by each answer to come.
// NOLINTNEXTLINE(misc-multiple-inheritance): the second base is the standard mix-in.
class Stream final : public grpc::ServerBidiReactor<grpc::ByteBuffer, grpc::ByteBuffer>,
                     public std::enable_shared_from_this<Stream> {
 public:
  Stream(Gate& gate, std::string client_ip, std::function<void(std::shared_ptr<Stream>)> on_done)
      : gate_(gate), client_ip_(std::move(client_ip)), on_done_(std::move(on_done)) {}

  void Begin() {
    Change([] {});
  }
  // Takes no more requests, and ends with `status` once those taken are answered.
  void EndWith(const absl::Status& status) {
    Change([&] { ending_ = ending_.value_or(status); });
  }

 private:
  void OnReadDone(bool ok) override {
    std::optional<Answer>* slot = nullptr;
    Change([&] {
      if (!ok) ending_ = ending_.value_or(absl::OkStatus());
      if (!ending_ && !broken_) slot = &answers_.emplace_back();
    });
    if (slot == nullptr) return;
    Submit(gate_, request_, client_ip_,
           [self = shared_from_this(), slot](const absl::Status& status, Outcomes outcomes) {
             Answer answer = status.ok() ? Answer(SendResponseOf(outcomes)) : Answer(status);
             self->Change([&] { *slot = std::move(answer); });
           });
    request_.Clear();
    Change([this] { reading_ = false; });
  }

  void OnWriteDone(bool ok) override {
    Change([&] {
      writing_ = false;
      broken_ |= !ok;
      answers_.pop_front();
    });
  }
  void OnCancel() override {
    Change([this] { broken_ = true; });
  }
  void OnDone() override { on_done_(shared_from_this()); }

  // Changes the state under the lock, and starts whatever that makes possible.
  void Change(const std::invocable auto& change) {
    const std::scoped_lock lock(mutex_);
    change();
    if (finished_) return;
    if (!writing_) WriteOrFinish();
    if (!finished_ && !ending_ && !broken_ && !reading_ && answers_.size() < kUnansweredMax) {
      reading_ = true;
      StartRead(&request_);
    }
  }

  void WriteOrFinish() {
    const bool answered = !answers_.empty() && answers_.front().has_value();
    if (broken_) {
      FinishWith(absl::CancelledError());
    } else if (answered && answers_.front()->ok()) {
      writing_ = true;
      StartWrite(&**answers_.front());
    } else if (answered) {
      FinishWith(answers_.front()->status());
    } else if (answers_.empty() && ending_) {
      FinishWith(*ending_);
    }
  }

  void FinishWith(const absl::Status& status) {
    finished_ = broken_ = true;
    Finish(rpc::ToGrpc(status));
  }

  Gate& gate_;
  const std::string client_ip_;
  const std::function<void(std::shared_ptr<Stream>)> on_done_;
  grpc::ByteBuffer request_;

  std::mutex mutex_;
  std::deque<std::optional<Answer>> answers_;  // In the order of the requests; empty until the disk has answered.
  std::optional<absl::Status> ending_;
  bool reading_ = false;
  bool writing_ = false;
  bool broken_ = false;  // No answer can reach the client any more.
  bool finished_ = false;
};

using RawService =
    v1::Ingest::WithRawCallbackMethod_Send<v1::Ingest::WithRawCallbackMethod_SendStream<v1::Ingest::Service>>;

class IngestService final : public GrpcApi, public RawService {
 public:
  explicit IngestService(Gate& gate) : gate_(gate) {}

  absl::Status Listen(const config::Access& access, grpc::Service* guest) {
    std::vector<grpc::Service*> services = {this};
    if (guest != nullptr) services.push_back(guest);
    ASSIGN_OR_RETURN(server_, rpc::Server::Start({access.grpc, access.tls, services, access.limits}));
    return absl::OkStatus();
  }

  void Drain(SteadyTime deadline, const std::atomic<bool>& guest_done) override {
    std::unique_lock lock(mutex_);
    draining_ = true;
    const auto streams = streams_;
    lock.unlock();
    for (const std::shared_ptr<Stream>& stream : streams) stream->EndWith(Stopping());
    server_->Drain(deadline, [&] {
      const std::scoped_lock relock(mutex_);
      return guest_done && streams_.empty() && unanswered_->load() == 0;
    });
  }

  grpc::ServerUnaryReactor* Send(grpc::CallbackServerContext* context, const grpc::ByteBuffer* request,
                                 grpc::ByteBuffer* response) override {
    const std::shared_ptr<Call> call = Call::Start(*response);
    ++*unanswered_;
    Submit(gate_, *request, ClientAddress(gate_, *context),
           [call, unanswered = unanswered_](const absl::Status& status, Outcomes outcomes) {
             call->End(status, outcomes);
             --*unanswered;
           });
    return call.get();
  }

  grpc::ServerBidiReactor<grpc::ByteBuffer, grpc::ByteBuffer>* SendStream(
      grpc::CallbackServerContext* context) override {
    auto stream = std::make_shared<Stream>(gate_, ClientAddress(gate_, *context), [this](const auto& done) {
      const std::scoped_lock lock(mutex_);
      streams_.erase(done);
    });
    const std::scoped_lock lock(mutex_);
    streams_.insert(stream);
    if (draining_) stream->EndWith(Stopping());
    stream->Begin();
    return stream.get();
  }

 private:
  static absl::Status Stopping() { return absl::UnavailableError("The server is stopping. Open a new stream."); }

  Gate& gate_;
  std::mutex mutex_;
  absl::flat_hash_set<std::shared_ptr<Stream>> streams_;
  bool draining_ = false;
  // Of Send calls. Shared, as an answer may come after the service is gone.
  const std::shared_ptr<std::atomic<int>> unanswered_ = std::make_shared<std::atomic<int>>(0);
  std::unique_ptr<rpc::Server> server_;  // Last, so that it stops first.
};

}  // namespace

absl::StatusOr<std::unique_ptr<GrpcApi>> GrpcApi::Start(const config::Access& access, Gate& gate,
                                                        grpc::Service* guest) {
  auto service = std::make_unique<IngestService>(gate);
  RETURN_IF_ERROR(service->Listen(access, guest));
  return service;
}

}  // namespace oncelog::front
