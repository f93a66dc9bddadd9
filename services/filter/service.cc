#include "filter/service.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "base/logging.h"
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

absl::StatusOr<std::vector<stage::GroupSpec>> GroupFor(const runtime::Context& context, const config::Flow& flow,
                                                       const std::vector<config::Flow>& flows) {
  FileSystem& files = context.files;
  const Path folder = Path(context.config.data_dir) / "filter" / flow.name;
  RETURN_IF_ERROR(files.MakeFolder(folder));
  ASSIGN_OR_RETURN(const std::shared_ptr<File> lock, files.LockFolder(folder));
  const std::uint64_t budget = BudgetPerPartition(context.config.filter, flows);
  const auto make_task = [&files, flow, folder, lock, budget](int partition) -> stage::TaskSpec {
    const dedup::StoreOptions store{.folder = folder / absl::StrCat(partition), .memory_budget_bytes = budget};
    return {.name = topology::FilterTask(flow.name, partition),
            .make_stage = [&files, flow, partition, store] { return MakeFilter(files, flow, partition, store); },
            .place = stage::Place::kBeforeQueue};
  };
  return std::vector<stage::GroupSpec>{
      {.name = "filter." + flow.name, .stream = topology::Staged(flow.name), .make_task = make_task}};
}

// Frees the stores of flows that have left the configuration. They are caches: one that comes back is rebuilt.
void SweepStores(FileSystem& files, const config::Config& config) {
  const Path root = Path(config.data_dir) / "filter";
  for (const std::string& flow : files.List(root).value_or(std::vector<std::string>())) {
    if (flow == topology::kSystemFlow || std::ranges::contains(config.flows, flow, &config::Flow::name)) continue;
    const auto lock = files.LockFolder(root / flow);
    if (!lock.ok()) continue;
    absl::Status status;
    for (const std::string& partition : files.List(root / flow).value_or(std::vector<std::string>())) {
      status.Update(dedup::Store::Wipe(files, root / flow / partition));
      status.Update(files.Remove(root / flow / partition));
    }
    status.Update(files.Remove(root / flow));
    if (!status.ok()) logging::Warn("cannot free a dedup store", {{"error", status.message()}});
  }
}

class FilterService final : public runtime::Service {
 public:
  FilterService(const runtime::Context& context, std::unique_ptr<runtime::Service> flows)
      : files_(context.files), flows_(std::move(flows)) {
    SweepStores(files_, context.config);
  }

  void Reload(const config::Config& config) override {
    flows_->Reload(config);
    SweepStores(files_, config);
  }
  absl::Status Fault() const override { return flows_->Fault(); }
  void Drain(SteadyTime deadline) override { flows_->Drain(deadline); }

 private:
  FileSystem& files_;
  std::unique_ptr<runtime::Service> flows_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<runtime::Service>> Start(const runtime::Context& context) {
  ASSIGN_OR_RETURN(auto flows, stage::StartPerFlow(context, std::bind_front(GroupFor, std::cref(context))));
  return std::make_unique<FilterService>(context, std::move(flows));
}

}  // namespace oncelog::filter
