#include "replayer/replayer.h"

#include <atomic>

#include "oncelog/v1/replay.grpc.pb.h"
#include "rpc/bearer.h"
#include "rpc/status.h"

namespace oncelog::replayer {
namespace {

v1::ReplayProgress ToMessage(const replay::Progress& progress) {
  v1::ReplayProgress message;
  message.set_replayed(progress.replayed);
  message.mutable_refused()->insert(progress.refused.begin(), progress.refused.end());
  return message;
}

v1::ReplayRequest ToMessage(const Request& request) {
  v1::ReplayRequest message;
  message.set_archive(request.archive);
  message.set_flow(request.filter.flow);
  message.set_source(request.filter.source);
  message.set_reason(request.filter.reason);
  message.mutable_fingerprints()->Assign(request.filter.fingerprints.begin(), request.filter.fingerprints.end());
  message.set_from(ToMicros(request.filter.from));
  message.set_to(ToMicros(request.filter.to));
  message.set_events_per_second(request.options.events_per_second);
  message.set_dry_run(request.options.dry_run);
  return message;
}

Request FromMessage(const v1::ReplayRequest& message) {
  return {.archive = message.archive(),
          .filter = {.flow = message.flow(),
                     .source = message.source(),
                     .reason = message.reason(),
                     .fingerprints = {message.fingerprints().begin(), message.fingerprints().end()},
                     .from = message.has_from() ? FromMicros(message.from()) : WallTime::min(),
                     .to = message.has_to() ? FromMicros(message.to()) : WallTime::max()},
          .options = {.dry_run = message.dry_run(), .events_per_second = message.events_per_second()}};
}

class Replayer final : public v1::Replayer::Service {
 public:
  explicit Replayer(const runtime::Context& context) : context_(context) { Use(context.config); }

  void Use(const config::Config& config) { config_ = std::make_shared<const config::Config>(config); }

  grpc::Status Replay(grpc::ServerContext* call, const v1::ReplayRequest* message,
                      grpc::ServerWriter<v1::ReplayProgress>* writer) override {
    const absl::Status allowed = rpc::CheckAdminToken(*call, context_.config.admin.token);
    if (!allowed.ok()) return rpc::ToGrpc(allowed);
    Request request = FromMessage(*message);
    request.options.report = [writer](const replay::Progress& progress) { return writer->Write(ToMessage(progress)); };
    const absl::StatusOr<replay::Progress> progress = Run(context_.log, *config_.load(), request);
    if (progress.ok()) request.options.report(*progress);
    return rpc::ToGrpc(progress.status());
  }

 private:
  const runtime::Context& context_;
  std::atomic<std::shared_ptr<const config::Config>> config_;
};

class ReplayService final : public runtime::Service {
 public:
  explicit ReplayService(const runtime::Context& context) : replayer_(context) {
    context.admin_services->push_back(&replayer_);
  }

  void Reload(const config::Config& config) override { replayer_.Use(config); }
  void Drain(SteadyTime /*deadline*/) override {}

 private:
  Replayer replayer_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<runtime::Service>> Start(const runtime::Context& context) {
  return std::make_unique<ReplayService>(context);
}

absl::StatusOr<replay::Progress> Run(stream::Log& log, const config::Config& config, const Request& request) {
  const replay::LetterFilter& filter = request.filter;
  return request.archive ? replay::ReplayArchive(log, config, filter.flow, filter.from, filter.to, request.options)
                         : replay::ReplayLetters(log, config, filter, request.options);
}

absl::StatusOr<replay::Progress> Call(const std::shared_ptr<grpc::Channel>& channel, const std::string& token,
                                      const Request& request) {
  grpc::ClientContext call;
  if (!token.empty()) call.AddMetadata("authorization", "Bearer " + token);
  const auto reader = v1::Replayer::NewStub(channel)->Replay(&call, ToMessage(request));
  replay::Progress progress;
  for (v1::ReplayProgress message; reader->Read(&message);) {
    progress = {.replayed = message.replayed(), .refused = {message.refused().begin(), message.refused().end()}};
    if (!request.options.report(progress)) call.TryCancel();
  }
  RETURN_IF_ERROR(rpc::FromGrpc(reader->Finish()));
  return progress;
}

}  // namespace oncelog::replayer
