#include "rig/rig.h"

#include "absl/strings/str_cat.h"
#include "access/relay.h"
#include "audit/audit.h"
#include "event/record.h"
#include "fanout/fanout.h"
#include "filter/filter.h"
#include "flow/flow.h"
#include "flow/joiner.h"
#include "stage/checkpoints.h"
#include "support/checks.h"
#include "topology/topology.h"

namespace oncelog::testing {
namespace {

constexpr std::string_view kIdStart = R"({"messageId":")";

std::string Encode(const std::vector<TestEvent>& events, WallTime received_at) {
  std::string entries;
  for (const TestEvent& event : events) {
    const std::string json = absl::StrCat(kIdStart, event.id, "\"", std::string(event.padding, ' '), "}");
    const std::string body = event.bad ? event::DeadLetterBody("bad", "made bad", json) : json;
    event::AppendEntry(entries, {.fingerprint = {.high = StableHash(event.id, 1), .low = StableHash(event.id, 2)},
                                 .received_at = received_at,
                                 .timestamp = received_at,
                                 .rejected_by = event.bad ? event::RejectedBy::kAccess : event::RejectedBy::kNobody,
                                 .source = event.source,
                                 .name = event.name,
                                 .user = event.id,
                                 .message_id = event.id,
                                 .body = body});
  }
  return entries;
}

class FailingChain final : public steps::Chain {
  absl::Status Run(std::span<steps::Item> items) override {
    for (steps::Item& item : items)
      item = {.entry = item.entry, .fate = steps::Item::Fate::kFailed, .reason = "failed"};
    return absl::OkStatus();
  }
};

}  // namespace

std::vector<TestEvent> NumberedEvents(std::string_view prefix, int count, const std::string& name) {
  std::vector<TestEvent> events(count);
  for (int number = 0; TestEvent& event : events) event = {.id = absl::StrCat(prefix, number++), .name = name};
  return events;
}

Counts OnceEach(const std::vector<TestEvent>& events) {
  Counts counts;
  for (const TestEvent& event : events) counts[event.id] = 1;
  return counts;
}

config::Config SmallConfig(std::vector<config::Flow> flows) {
  return {.commit_interval = 100ms,
          .watermark_interval = 1s,
          .fanout = {.pools = 3, .own_streams = 3},
          .flows = std::move(flows)};
}

Rig::Rig(config::Config config, std::uint64_t seed, int nodes) : config_(config), seed_(seed) {
  for (int index = 0; index < nodes; ++index) {
    Node& node = *nodes_.emplace_back(std::make_unique<Node>(seed + index));
    // Named by hand, so that tasks keep their order from one run of a seed to the next.
    Must(node.disk.MakeFolder("/access"));
    Must(node.disk.ReplaceDurably("/access/node", absl::StrCat("node-", index)));
    OpenNode(node);
  }
  Configure(std::move(config));
}

void Rig::OpenNode(Node& node) {
  node.log = Must(wal::DiskLog::Open(node.disk, {.folder = "/access", .segment_bytes = 4 * kKiB}));
  node.intake = std::make_unique<access::DiskIntake>(*node.log, config_.access.ack, clock_, health_);
}

void Rig::Configure(config::Config config) {
  for (auto& [name, task] : tasks_) {
    for (Task::Machine& machine : task.machines) machine.loop.reset();
    task.make_stage = nullptr;
  }
  config_ = std::move(config);
  Must(log_.Ensure(topology::AllStreams(config_)));
  for (int index = 0; index < std::ssize(nodes_); ++index) {
    SetTask(RelayOf(index), [this, index](FileSystem&) { return access::MakeRelay(config_, *nodes_[index]->intake); });
  }
  std::vector<config::Flow> flows = config_.flows;
  flows.push_back(topology::SystemFlow());
  for (int index = 0; index < config_.fanout.partitions; ++index) {
    SetTask(topology::FanoutTask(index),
            [this, index](FileSystem&) { return fanout::MakeFanout(config_.fanout, index); });
    for (const config::Flow& flow : flows) {
      SetTask(topology::FlowTask(flow.name, index), [this, flow, index](FileSystem&) {
        return flow::MakeFlow(config_.fanout, flow, index,
                              {.chain = steps_fail ? std::make_unique<FailingChain>() : nullptr});
      });
      if (!flow.join) continue;
      const std::string joiner = topology::JoinTask(flow.name, index);
      SetTask(joiner, [this, flow, index, joiner](FileSystem&) {
        return flow::MakeJoiner(config_.fanout, flow, index, join_caches_.path() / joiner, nullptr);
      });
    }
  }
  for (const config::Flow& flow : flows) {
    for (int index = 0; index < flow.partitions; ++index) {
      SetTask(topology::FilterTask(flow.name, index), [flow, index](FileSystem& disk) {
        return filter::MakeFilter(disk, flow, index,
                                  {.folder = "/dedup", .recent_max = 16, .merge_in_background = false});
      });
    }
  }
  std::erase_if(tasks_, [](const auto& item) { return !item.second.make_stage; });
}

void Rig::SetTask(const std::string& name, std::function<std::unique_ptr<stage::Stage>(FileSystem&)> make_stage) {
  Task& task = tasks_[name];
  task.make_stage = std::move(make_stage);
  if (task.meters) return;
  task.meters = std::make_unique<stage::Meters>(name);
  for (Task::Machine& machine : task.machines) machine.disk = std::make_unique<FaultyFileSystem>(++seed_);
}

void Rig::SendAsync(const std::vector<TestEvent>& events, int node, front::Intake::Done done) {
  nodes_[node]->intake->Accept([&](WallTime received_at) { return Encode(events, received_at); }, std::move(done));
  nodes_[node]->intake->AwaitIdle();
}

absl::Status Rig::Send(const std::vector<TestEvent>& events, int node) {
  absl::Status answer;
  SendAsync(events, node, [&](absl::Status status) { answer = std::move(status); });
  return answer;
}

absl::Status Rig::SendStamped(const std::vector<TestEvent>& events, WallTime received_at) {
  absl::Status answer;
  nodes_[0]->intake->Accept([&](WallTime) { return Encode(events, received_at); },
                            [&](absl::Status status) { answer = std::move(status); });
  nodes_[0]->intake->AwaitIdle();
  return answer;
}

void Rig::CutPower(int index) {
  for (Task::Machine& machine : tasks_.at(RelayOf(index)).machines) machine.loop.reset();
  Node& node = *nodes_[index];
  node.disk.HaltAfter(0);
  node.intake.reset();
  node.log.reset();
  node.disk.PowerCut();
  OpenNode(node);
}

bool Rig::Step(const std::string& name, int machine_index) {
  Task& task = tasks_.at(name);
  Task::Machine& machine = task.machines[machine_index];
  if (task.paused || std::exchange(machine.busy, true)) return false;
  absl::StatusOr<bool> more = true;
  if (machine.loop) {
    more = machine.loop->Turn(0us);
  } else {
    const stage::Place place = name.starts_with("relay.") ? stage::Place::kFirst : stage::Place::kBetween;
    const stage::LoopOptions options = stage::PaceFor(config_, name, place);
    machine.loop = std::make_unique<stage::Loop>(log_, clock_, *task.meters, options, task.make_stage(*machine.disk));
    if (const absl::Status started = machine.loop->Start(); !started.ok()) more = started;
  }
  task.last_error = more.status();
  if (!more.ok()) {
    machine.loop->Fail(more.status());
    machine.loop.reset();
  }
  machine.busy = false;
  return more.value_or(false);
}

void Rig::Settle(Duration time) {
  clock_.Advance(time);
  for (int round = 0; round < 24; ++round) {
    for (auto& [name, task] : tasks_) {
      while (Step(name, task.owner)) {
      }
    }
    clock_.Advance(config_.watermark_interval / 4);
  }
}

std::vector<std::string> Rig::Records(const std::string& stream) {
  std::vector<std::string> records;
  Must(stream::Follower(log_, Must(stream::StartOf(log_, stream))).CatchUp([&](const stream::Message& message) {
    records.emplace_back(message.record.value);
    return absl::OkStatus();
  }));
  return records;
}

Counts Rig::Queue(const std::string& flow) {
  Counts counts;
  for (const std::string& record : Records(flow == topology::kDead ? flow : topology::Queue(flow))) {
    const std::size_t start = record.find(kIdStart) + kIdStart.size();
    ++counts[record.substr(start, record.find('"', start) - start)];
  }
  return counts;
}

v1::Checkpoint Rig::CheckpointOf(const std::string& task) { return Must(stage::LoadCheckpoint(log_, task)); }

audit::Report Rig::Audit(bool deep) {
  return Must(audit::Auditor(log_, std::chrono::days(3650), clock_).Run(config_, deep));
}

std::string Rig::RelayOf(int node) const { return topology::RelayTask(nodes_[node]->log->node()); }

}  // namespace oncelog::testing
