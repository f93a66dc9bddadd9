#include "filter/service.h"

#include "absl/strings/str_cat.h"
#include "filter/filter.h"
#include "stage/per_flow_service.h"
#include "topology/topology.h"

namespace oncelog::filter {
namespace {

// Any one copy of the service may end up with every partition.
std::uint64_t BudgetPerPartition(const config::Filter& config, const std::vector<config::Flow>& flows) {
  std::uint64_t partitions = 0;
  for (const config::Flow& flow : flows) partitions += flow.name == topology::kSystemFlow ? 0 : flow.partitions;
  return config.memory_budget / std::max<std::uint64_t>(partitions, 1);
}

absl::StatusOr<stage::GroupSpec> GroupFor(const runtime::Context& context, const config::Flow& flow,
                                          const std::vector<config::Flow>& flows) {
  FileSystem& files = context.files;
  const Path folder = Path(context.config.data_dir) / "filter" / flow.name;
  RETURN_IF_ERROR(files.MakeFolder(folder));
  ASSIGN_OR_RETURN(const std::shared_ptr<File> lock, files.LockFolder(folder));
  const std::uint64_t budget = BudgetPerPartition(context.config.filter, flows);
  const auto make_task = [&files, flow, folder, lock, budget](int partition) -> stage::TaskSpec {
    const dedup::StoreOptions store{.folder = folder / absl::StrCat(partition), .memory_budget_bytes = budget};
    return {.name = topology::FilterTask(flow.name, partition),
            .make_stage = [&files, flow, partition, store] { return MakeFilter(files, flow, partition, store); }};
  };
  return stage::GroupSpec{.name = "filter." + flow.name, .stream = topology::Staged(flow.name), .make_task = make_task};
}

}  // namespace

absl::StatusOr<std::unique_ptr<runtime::Service>> Start(const runtime::Context& context) {
  return stage::StartPerFlow(context, std::bind_front(GroupFor, std::cref(context)));
}

}  // namespace oncelog::filter
