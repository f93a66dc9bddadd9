#include "archiver/service.h"

#include <algorithm>

#include "archiver/archiver.h"
#include "stage/task_group.h"
#include "topology/topology.h"

namespace oncelog::archiver {
namespace {

stage::GroupSpec GroupFor(const runtime::Context& context) {
  const config::Config& config = context.config;
  const config::Archive& settings = *config.archive;
  std::vector<stream::Spec> streams = topology::SharedStreams(config.fanout);
  const config::Flow& flow = *std::ranges::find(config.flows, settings.flow, &config::Flow::name);
  std::ranges::move(topology::FlowStreams(flow, config.fanout), std::back_inserter(streams));
  const auto make_task = [&files = context.files, &settings, tasks = config.fanout.partitions](int index) {
    return stage::TaskSpec{
        .name = topology::ArchiveTask(settings.flow, index),
        .make_stage = [&files, &settings, index, tasks] { return MakeArchiver(files, settings, index, tasks); },
        // The rest of `flush` is for an event's way to the queue, and for the writing.
        .linger = settings.flush * 5 / 6};
  };
  return {.name = "archive." + settings.flow,
          .streams = std::move(streams),
          .stream = topology::kSystemPool,
          .make_task = make_task};
}

class ArchiveService final : public runtime::Service {
 public:
  explicit ArchiveService(const runtime::Context& context) {
    if (context.config.archive) group_.emplace(context, GroupFor(context));
  }

  // A halted task shows in /healthz and keeps trying, as a flow's does.
  absl::Status Fault() const override { return group_ ? group_->CheckPulse() : absl::OkStatus(); }

  void Drain(SteadyTime deadline) override {
    if (group_) group_->Stop(deadline);
    group_.reset();
  }

 private:
  std::optional<stage::TaskGroup> group_;
};

}  // namespace

absl::Status CheckConfigured(const config::Config& config) {
  if (config.archive) return absl::OkStatus();
  return absl::FailedPreconditionError(
      "the configuration has no `archive` section; add one, such as `archive: {flow: all, uri: ./archive}`");
}

absl::StatusOr<std::unique_ptr<runtime::Service>> Start(const runtime::Context& context) {
  if (!context.standalone) RETURN_IF_ERROR(CheckConfigured(context.config));
  return std::make_unique<ArchiveService>(context);
}

}  // namespace oncelog::archiver
