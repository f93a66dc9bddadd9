#include "fanout/fanout.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "base/logging.h"
#include "block/packer.h"
#include "fanout/busy_names.h"
#include "metrics/metrics.h"
#include "topology/routes.h"
#include "topology/topology.h"

namespace oncelog::fanout {
namespace {

class Fanout final : public stage::Stage {
 public:
  Fanout(const config::Fanout& config, int partition) : config_(config), partition_(partition), routes_(config.pools) {}

  absl::Status Start(stage::Task& task) override {
    task_ = &task;
    v1::FanoutState& state = *task.checkpoint().mutable_fanout();
    if (state.pools() != 0 && std::cmp_not_equal(state.pools(), config_.pools)) {
      return absl::FailedPreconditionError(absl::StrCat("fanout.pools is ", config_.pools, ", but this install has ",
                                                        state.pools(),
                                                        "; flows would look for names in the wrong pool"));
    }
    state.set_pools(config_.pools);
    task.block_header().set_pools(config_.pools);
    task.block_header().set_writers(1);
    RETURN_IF_ERROR(routes_.Load(task.log()));
    Announce();
    if (promotes()) {
      routes_output_ = task.AddRecordOutput({.stream = topology::kRoutes});
      window_start_ = task.clock().Steady();
      for (const std::string& name : config_.pinned) {
        if (!Propose(name)) logging::Warn("no own stream is left for a pinned name", {{"name", name}});
      }
    }
    RETURN_IF_ERROR(task.Watch({.stream = topology::kRoutes}));
    return task.Follow({.stream = topology::kIngest, .index = partition_}, {});
  }

  // Also how the promoting task learns of its own routes: only once they are committed.
  absl::Status OnRecord(stream::Record record) override {
    RETURN_IF_ERROR(routes_.Apply(record));
    Announce();
    return absl::OkStatus();
  }

  absl::Status OnBlock(const v1::Input& /*input*/, v1::Block& block) override {
    for (v1::Frame& frame : *block.mutable_frames()) {
      lanes_.clear();
      for (const block::Group& group : block::GroupsOf(frame)) {
        const int lane = lanes_.emplace_back(routes_.LaneOf(group.source, group.name, group.rejected));
        const bool pooled = lane != topology::Routes::kSystemLane && lane < routes_.LaneOfRoute(0);
        if (pooled && promotes()) busy_.Add(group.name, group.tally.count);
      }
      if (lanes_.empty()) continue;
      if (std::ranges::adjacent_find(lanes_, std::not_equal_to()) == lanes_.end()) {
        task_->Send(lanes_[0], std::move(frame));
      } else {
        RETURN_IF_ERROR(Split(frame));
      }
    }
    return absl::OkStatus();
  }

  absl::Status BeforeCommit() override {
    const Duration measured = task_->clock().Steady() - window_start_;
    if (!promotes() || measured < config_.promote_window) return absl::OkStatus();
    window_start_ += measured;
    // Relays take the partitions in turn, so this one sees its share of each name.
    const double threshold = config_.promote_rate * ToSeconds(measured) / config_.partitions;
    for (const std::string& name : busy_.Take(static_cast<std::uint64_t>(threshold))) {
      if (config_.promote_rate > 0) Propose(name);
    }
    return absl::OkStatus();
  }

 private:
  bool promotes() const { return partition_ == 0; }

  // Opens the streams of new routes, and tells the flows, which may be reading only a name's pool.
  void Announce() {
    std::erase_if(proposed_, [this](const std::string& name) { return routes_.Has(name); });
    if (outputs_ == routes_.lanes()) return;
    for (; outputs_ < routes_.lanes(); ++outputs_)
      task_->AddOutput({.stream = routes_.StreamOf(outputs_), .index = partition_});
    task_->block_header().set_routes(routes_.count());
    task_->MarkNow();
    metrics::GetGauge("fanout_own_streams", "Names that have a stream of their own").Set(routes_.count());
  }

  // False if there is no stream left for it.
  bool Propose(const std::string& name) {
    if (routes_.Has(name) || std::ranges::contains(proposed_, name)) return true;
    const int number = routes_.count() + static_cast<int>(proposed_.size());
    if (number >= config_.own_streams) return false;
    task_->Append(routes_output_, {.key = topology::Routes::KeyOf(number), .value = topology::Routes::ValueOf(name)});
    proposed_.push_back(name);
    logging::Info("promoting", {{"name", name}, {"stream", topology::OwnStream(number)}});
    return true;
  }

  // For a frame from a relay that had not yet heard of a route.
  absl::Status Split(const v1::Frame& frame) {
    ASSIGN_OR_RETURN(const auto entries, unpacker_.Unpack(frame));
    block::Packer packer(static_cast<int>(frame.range_bits()), frame.codec(),
                         std::bind_front(&stage::Task::Send, task_));
    for (const block::Unpacked& item : entries) packer.Add(lanes_[item.group], item.entry, item.encoded);
    packer.Flush();
    return absl::OkStatus();
  }

  const config::Fanout& config_;
  const int partition_;
  stage::Task* task_ = nullptr;
  topology::Routes routes_;
  int outputs_ = 0;  // An output's number is its lane.
  std::vector<int> lanes_;
  block::Unpacker unpacker_;

  int routes_output_ = 0;
  std::vector<std::string> proposed_;
  BusyNames busy_;
  SteadyTime window_start_;
};

}  // namespace

std::unique_ptr<stage::Stage> MakeFanout(const config::Fanout& config, int partition) {
  return std::make_unique<Fanout>(config, partition);
}

}  // namespace oncelog::fanout
