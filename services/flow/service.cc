#include "flow/service.h"

#include "flow/flow.h"
#include "stage/per_flow_service.h"
#include "topology/topology.h"

namespace oncelog::flow {

absl::StatusOr<std::unique_ptr<runtime::Service>> Start(const runtime::Context& context) {
  const config::Fanout& fanout = context.config.fanout;
  return stage::StartPerFlow(context, [&fanout](const config::Flow& flow, const auto& /*flows*/) {
    const auto make_task = [&fanout, flow](int partition) -> stage::TaskSpec {
      return {.name = topology::FlowTask(flow.name, partition),
              .make_stage = [&fanout, flow, partition] { return MakeFlow(fanout, flow, partition); }};
    };
    // Every stream that a flow may read has as many partitions as this one.
    return std::vector<stage::GroupSpec>{
        {.name = "flow." + flow.name, .stream = topology::kSystemPool, .make_task = make_task}};
  });
}

}  // namespace oncelog::flow
