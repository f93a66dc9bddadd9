#include "aggregate/service.h"

#include "absl/strings/str_cat.h"
#include "aggregate/per_aggregate.h"
#include "aggregate/phases.h"
#include "stage/task_group.h"

namespace oncelog::aggregate {
namespace {

// This copy's share of both phases of one aggregate.
class Tasks {
 public:
  Tasks(const runtime::Context& context, const config::Config& config, const config::Aggregate& aggregate,
        const Path& folder)
      : plan_(std::make_shared<const rollup::Plan>(aggregate)),
        partial_(context, PartialGroup(config)),
        total_(context, TotalGroup(config, folder)) {}

  const rollup::Plan& plan() const { return *plan_; }

  void Stop(SteadyTime deadline) {
    partial_.Stop(deadline);
    total_.Stop(deadline);
  }

  absl::Status CheckPulse() const {
    RETURN_IF_ERROR(partial_.CheckPulse());
    return total_.CheckPulse();
  }

 private:
  stage::GroupSpec Group(const config::Config& config, std::string (*name_of)(std::string_view)) const {
    const config::Aggregate& aggregate = plan_->aggregate;
    const std::string id = topology::AggregateId(aggregate);
    stage::GroupSpec spec{
        .name = name_of(id), .streams = topology::SharedStreams(config.fanout), .stream = topology::Partials(id)};
    const config::Flow& flow = *std::ranges::find(config.flows, aggregate.flow, &config::Flow::name);
    std::ranges::move(topology::FlowStreams(flow, config.fanout), std::back_inserter(spec.streams));
    std::ranges::move(topology::StreamsOfAggregate(aggregate, config.fanout), std::back_inserter(spec.streams));
    return spec;
  }

  stage::GroupSpec PartialGroup(const config::Config& config) const {
    stage::GroupSpec spec = Group(config, topology::PartialGroup);
    spec.make_task = [plan = plan_, group = spec.name](int partition) -> stage::TaskSpec {
      return {.name = absl::StrCat(group, ".", partition),
              .make_stage = [plan, partition] { return MakePartialPhase(plan, partition); },
              .linger = plan->aggregate.refresh};
    };
    return spec;
  }

  stage::GroupSpec TotalGroup(const config::Config& config, const Path& folder) const {
    stage::GroupSpec spec = Group(config, topology::TotalGroup);
    spec.make_task = [plan = plan_, group = spec.name, folder,
                      result_partitions = config.fanout.partitions](int partition) -> stage::TaskSpec {
      const TotalOptions options{
          .partition = partition,
          .results = {.stream = topology::Results(plan->aggregate.name), .index = partition % result_partitions},
          .folder = folder / absl::StrCat(partition)};
      return {.name = absl::StrCat(group, ".", partition),
              .make_stage = [plan, options] { return MakeTotalPhase(plan, options); }};
    };
    return spec;
  }

  const std::shared_ptr<const rollup::Plan> plan_;
  stage::TaskGroup partial_;
  stage::TaskGroup total_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<runtime::Service>> Start(const runtime::Context& context) {
  auto service = std::make_unique<PerAggregate<Tasks>>(context, "aggregate");
  RETURN_IF_ERROR(service->Apply(context.config));
  return service;
}

}  // namespace oncelog::aggregate
