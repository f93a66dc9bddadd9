#include "admin/api.h"

#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include <atomic>

#include "admin/audit.h"
#include "admin/grey.h"
#include "admin/tail.h"
#include "admin/timestamp.h"
#include "oncelog/v1/admin.grpc.pb.h"
#include "rpc/bearer.h"
#include "rpc/server.h"
#include "rpc/status.h"
#include "stage/operations.h"

namespace oncelog::admin {
namespace {

void Describe(const stage::PipelineStatus& status, v1::StatusResponse& response) {
  for (const stage::TaskStatus& task : status.tasks) {
    v1::StatusResponse::Task& out = *response.add_tasks();
    out.set_name(task.task);
    *out.mutable_committed_at() = ToTimestamp(task.committed_at);
    if (task.watermark) *out.mutable_watermark() = ToTimestamp(*task.watermark);
    out.set_halted(task.halted);
    out.set_skipped_events(task.skipped_events);
  }
  for (const stage::NodeStatus& node : status.nodes) {
    v1::StatusResponse::Node& out = *response.add_nodes();
    out.set_name(node.node);
    *out.mutable_watermark() = ToTimestamp(node.watermark);
    out.set_retired(node.retired);
  }
}

class Api final : public v1::Admin::Service {
 public:
  Api(const config::Config& config, stream::Log& log) : token_(config.admin.token), log_(log) { Reload(config); }

  void Reload(const config::Config& config) { config_ = std::make_shared<const config::Config>(config); }

  grpc::Status Tail(grpc::ServerContext* call, const v1::TailRequest* request,
                    grpc::ServerWriter<v1::TailBatch>* writer) override {
    return Guarded(*call, [&] {
      return admin::Tail(log_, *request, [writer](const v1::TailBatch& batch) { return writer->Write(batch); });
    });
  }

  grpc::Status Status(grpc::ServerContext* call, const v1::StatusRequest*, v1::StatusResponse* response) override {
    return Guarded(*call, [&] {
      const absl::StatusOr<stage::PipelineStatus> status = stage::ReadStatus(log_);
      if (status.ok()) Describe(*status, *response);
      return status.status();
    });
  }

  grpc::Status RetireNode(grpc::ServerContext* call, const v1::RetireNodeRequest* request,
                          v1::RetireNodeResponse*) override {
    return Guarded(*call, [&] { return stage::RetireNode(log_, request->node()); });
  }

  grpc::Status SkipGap(grpc::ServerContext* call, const v1::SkipGapRequest* request,
                       v1::SkipGapResponse* response) override {
    return Guarded(*call, [&] {
      const absl::StatusOr<std::vector<std::string>> tasks = stage::SkipGap(log_, request->target());
      if (tasks.ok()) response->mutable_tasks()->Assign(tasks->begin(), tasks->end());
      return tasks.status();
    });
  }

  grpc::Status RemoveFlow(grpc::ServerContext* call, const v1::RemoveFlowRequest* request,
                          v1::RemoveFlowResponse*) override {
    return Guarded(*call, [&] { return stage::RemoveFlow(log_, *config_.load(), request->flow()); });
  }

  grpc::Status Audit(grpc::ServerContext* call, const v1::AuditRequest* request, v1::AuditResponse* response) override {
    return Guarded(*call, [&] { return admin::Audit(log_, *config_.load(), *request, *response); });
  }

  grpc::Status Trace(grpc::ServerContext* call, const v1::TraceRequest* request, v1::TraceResponse* response) override {
    return Guarded(*call, [&] { return admin::Trace(log_, *config_.load(), *request, *response); });
  }

  grpc::Status Grey(grpc::ServerContext* call, const v1::GreyRequest* request, v1::GreyResponse* response) override {
    return Guarded(*call, [&] { return admin::Grey(log_, config_.load()->monitor, *request, *response); });
  }

 private:
  grpc::Status Guarded(const grpc::ServerContext& call, const std::function<absl::Status()>& work) const {
    const absl::Status allowed = rpc::CheckAdminToken(call, token_);
    return rpc::ToGrpc(allowed.ok() ? work() : allowed);
  }

  const std::string token_;
  stream::Log& log_;
  std::atomic<std::shared_ptr<const config::Config>> config_;
};

class Listening final : public runtime::Service {
 public:
  explicit Listening(const runtime::Context& context) : api_(context.config, context.log) {}

  absl::Status Listen(const config::Admin& settings, std::vector<grpc::Service*> services) {
    services.push_back(&api_);
    ASSIGN_OR_RETURN(server_, rpc::Server::Start({.address = settings.grpc,
                                                  .tls = settings.tls,
                                                  .services = std::move(services),
                                                  .limits = {.body_bytes = 64 * kMiB, .connections = 1000}}));
    return absl::OkStatus();
  }

  void Reload(const config::Config& config) override { api_.Reload(config); }
  // A Tail may never end, and its client resumes by cursor, so there is nothing to wait for.
  void Drain(SteadyTime /*deadline*/) override { server_.reset(); }

 private:
  Api api_;
  std::unique_ptr<rpc::Server> server_;
};

struct InProcess {
  InProcess(const config::Config& config, stream::Log& log)
      : api(config, log), server(grpc::ServerBuilder().RegisterService(&api).BuildAndStart()) {
    grpc::ChannelArguments arguments;
    arguments.SetMaxReceiveMessageSize(-1);
    channel = server->InProcessChannel(arguments);
  }

  Api api;
  std::unique_ptr<grpc::Server> server;
  std::shared_ptr<grpc::Channel> channel;
};

}  // namespace

absl::StatusOr<std::unique_ptr<runtime::Service>> Start(const runtime::Context& context) {
  auto service = std::make_unique<Listening>(context);
  if (context.config.admin.grpc.empty()) return service;
  RETURN_IF_ERROR(service->Listen(context.config.admin, context.admin_services != nullptr
                                                            ? *context.admin_services
                                                            : std::vector<grpc::Service*>()));
  return service;
}

std::shared_ptr<grpc::Channel> ServeInProcess(const config::Config& config, stream::Log& log) {
  const auto parts = std::make_shared<InProcess>(config, log);
  return {parts, parts->channel.get()};
}

}  // namespace oncelog::admin
