#include "flow/flow.h"

#include <algorithm>
#include <deque>

#include "absl/strings/str_cat.h"
#include "base/logging.h"
#include "event/record.h"
#include "flow/inputs.h"
#include "flow/keying.h"
#include "flow/staging.h"
#include "record/reader.h"
#include "topology/topology.h"

namespace oncelog::flow {
namespace {

using Line = v1::LedgerLine;

// Below one part in this many, packing the wanted entries again is cheaper than sending the frame with a mask.
constexpr std::uint64_t kRepackBelowOneIn = 4;
constexpr std::size_t kQueueBatchBytes = 256 * kKiB;
constexpr Duration kSlowBlock = 5s;

class Flow final : public stage::Stage {
 public:
  Flow(const config::Fanout& fanout, config::Flow flow, int partition, Tools tools)
      : fanout_(fanout), flow_(std::move(flow)), tools_(std::move(tools)), inputs_(fanout, flow_, partition) {}

  absl::Status Start(stage::Task& task) override {
    task_ = &task;
    const bool is_new = !task.checkpoint().has_flow();
    if (std::cmp_greater(state().partitions(), flow_.partitions)) return topology::HasMorePartitions(flow_);
    RETURN_IF_ERROR(KeepShape(is_new));
    if (is_new && flow_.start.kind == config::Start::Kind::kTime) state().set_start(ToMicros(flow_.start.time));
    state().set_partitions(flow_.partitions);
    staging_.emplace(task, fanout_, flow_);
    if (flow_.join) keying_.emplace(task, fanout_, flow_);
    if (!flow_.where.empty()) {
      ASSIGN_OR_RETURN(where_, condition::Condition::Parse(flow_.where));
    }
    if (tools_.checker) RETURN_IF_ERROR(tools_.checker->CatchUp());
    return inputs_.Start(task, is_new);
  }

  absl::Status OnBlock(const v1::Input& input, v1::Block& block) override {
    block_began_ = task_->clock().Steady();
    if (tools_.checker) tools_.checker->Refresh();
    const bool is_replay = input.kind() == v1::Input::KIND_REPLAYS;
    WallTime from = WallTime::min();
    if (is_replay) {
      RETURN_IF_ERROR(PrepareForReplay(block));
    } else {
      if (flow_.grey.empty()) RETURN_IF_ERROR(inputs_.KeepUpWithFanout(block));
      from = std::max(start(), input.has_received_from() ? FromMicros(input.received_from()) : from);
    }
    for (v1::Frame& frame : *block.mutable_frames()) {
      if (keying_) RETURN_IF_ERROR(TakeRows(frame));
      RETURN_IF_ERROR(is_replay && keying_ ? SelectReplayed(frame) : Select(frame, from));
    }
    return absl::OkStatus();
  }

  absl::Status OnQueueRecord(const stage::QueueRecord& record) override {
    std::optional<event::Entry> entry = records_.EntryOf(record.json);
    if (!entry) {
      if (!std::exchange(foreign_logged_, true))
        logging::Warn("passing over records that no filter wrote", {{"queue", flow_.from}});
      return absl::OkStatus();
    }
    BookOne(*task_, Line::TERM_READ, *entry);
    if (IsRow(entry->source, entry->name)) keying_->AddRow(*entry);
    if (!flow_.selection.Wants(entry->source, entry->name)) {
      BookOne(*task_, Line::TERM_NOT_SELECTED, *entry);
      return absl::OkStatus();
    }
    event::AppendEntry(from_queue_, *entry);
    return from_queue_.size() < kQueueBatchBytes ? absl::OkStatus() : ProcessQueueBatch();
  }

  bool Full() const override { return announcing_replay_; }

  absl::Status BeforeCommit() override {
    announcing_replay_ = false;
    RETURN_IF_ERROR(ProcessQueueBatch());
    staging_->Flush();
    if (keying_) keying_->Flush();
    return absl::OkStatus();
  }

 private:
  v1::FlowState& state() { return *task_->checkpoint().mutable_flow(); }
  WallTime start() { return state().has_start() ? FromMicros(state().start()) : WallTime::min(); }

  // Positions in another stream, or a table by other keys, would be of no use, and events that wait there be lost.
  absl::Status KeepShape(bool is_new) {
    const std::string join = flow_.join ? absl::StrCat("table_key ", flow_.join->table_key, ", value ",
                                                       flow_.join->value, ", key ", flow_.join->key)
                                        : "";
    if (!is_new && state().from() != flow_.from) {
      return absl::FailedPreconditionError(absl::StrCat("`from` of flow ", flow_.name, " was \"", state().from(),
                                                        "\" and cannot change; give the flow a new name"));
    }
    if (!state().join().empty() && state().join() != join) {
      return absl::FailedPreconditionError(absl::StrCat("flow ", flow_.name, " has a join with ", state().join(),
                                                        ", which cannot change; give the flow a new name"));
    }
    state().set_from(flow_.from);
    state().set_join(join);
    return absl::OkStatus();
  }

  absl::Status PrepareForReplay(const v1::Block& block) {
    // A replay begins with a bare watermark, which must reach the later stages before its events do.
    if (block.has_watermark() && block.frames().empty()) {
      announcing_replay_ = true;
      task_->MarkNow();
    }
    // Whoever replays may have mended a schema a moment ago.
    return tools_.checker && !block.frames().empty() ? tools_.checker->CatchUp() : absl::OkStatus();
  }

  bool IsRow(std::string_view source, std::string_view name) const {
    return keying_ && flow_.join->table.Wants(source, name);
  }

  absl::Status TakeRows(const v1::Frame& frame) {
    const auto has_rows = [this](const block::Group& group) { return IsRow(group.source, group.name); };
    if (std::ranges::none_of(block::GroupsOf(frame), has_rows)) return absl::OkStatus();
    ASSIGN_OR_RETURN(const auto items, unpacker_.Unpack(frame));
    for (const block::Unpacked& item : items) {
      // A dead letter gave its row when it first came.
      if (item.entry.attempt == 0 && IsRow(item.entry.source, item.entry.name)) keying_->AddRow(item.entry);
    }
    return absl::OkStatus();
  }

  bool Wants(const block::Group& group) const {
    // What a user's flow finds rejected is a replay on its way to the webhook.
    return flow_.name == topology::kSystemFlow || (!group.rejected && flow_.selection.Wants(group.source, group.name));
  }

  absl::Status Select(v1::Frame& frame, WallTime from) {
    std::uint64_t total = 0;
    std::uint64_t wanted = 0;
    bool must_unpack = !flow_.where.empty() || tools_.chain || keying_ || !staging_->CanSend(frame);
    unwanted_.clear();
    const auto is_not_selected = [&](const block::Group& group) {
      total += group.tally.count;
      const bool selected = Wants(group);
      unwanted_.push_back(!selected || group.minute < block::MinuteOf(from));
      if (!selected) return true;
      if (unwanted_.back()) {
        task_->Book(Line::TERM_BEFORE_START, group.source, group.minute, group.tally);
      } else {
        wanted += group.tally.count;
        must_unpack = must_unpack || block::StartOfMinute(group.minute) < from ||
                      (tools_.checker && tools_.checker->Checks(group.source, group.name));
      }
      return false;
    };
    block::SumGroups(frame, is_not_selected, [this](const block::Group& run) {
      task_->Book(Line::TERM_NOT_SELECTED, run.source, run.minute, run.tally);
    });
    if (wanted == 0) return absl::OkStatus();
    if (must_unpack || wanted * kRepackBelowOneIn < total) return Repack(frame, from);
    if (wanted < total) MaskUnwanted(frame);
    staging_->Send(std::move(frame));
    return absl::OkStatus();
  }

  void MaskUnwanted(v1::Frame& frame) const {
    std::string groups;
    for (int number = 0; block::Group group : block::GroupsOf(frame)) {
      group.masked = unwanted_[number++];
      block::AppendGroup(groups, group);
    }
    frame.set_groups(std::move(groups));
  }

  // The steps before the join may have given its dead letters names that the flow does not select.
  absl::Status SelectReplayed(const v1::Frame& frame) {
    ASSIGN_OR_RETURN(const auto items, unpacker_.Unpack(frame));
    for (const block::Unpacked& item : items) {
      if (item.entry.origin == event::Origin::kReplayToJoin) {
        keying_->AddEvent(item.entry);
      } else if (Wants(unpacker_.groups()[item.group])) {
        Admit(item.entry, WallTime::min());
      } else {
        BookOne(*task_, Line::TERM_NOT_SELECTED, item.entry);
      }
      RETURN_IF_ERROR(ShowLife());
    }
    return RunSteps();
  }

  absl::Status Repack(const v1::Frame& frame, WallTime from) {
    std::shared_ptr<const FrameCache::Opened> shared;
    std::span<const block::Unpacked> items;
    if (tools_.frames != nullptr && tools_.frames->is_on()) {
      ASSIGN_OR_RETURN(shared, tools_.frames->Open(frame, unpacker_));
      items = shared->items;
    } else {
      ASSIGN_OR_RETURN(items, unpacker_.Unpack(frame));
    }
    for (const block::Unpacked& item : items) {
      if (!unwanted_[item.group]) Admit(item.entry, from);
      RETURN_IF_ERROR(ShowLife());
    }
    return RunSteps();
  }

  // With a costly schema a block can take longer than a task may be silent. A stop waits only for a quick block.
  absl::Status ShowLife() {
    if (checked_bodies_.empty()) return absl::OkStatus();
    const SteadyTime now = task_->clock().Steady();
    if (now - life_shown_ < 1s) return absl::OkStatus();
    life_shown_ = now;
    const absl::Status status = task_->KeepAlive();
    return now - block_began_ > kSlowBlock ? status : absl::OkStatus();
  }

  absl::Status ProcessQueueBatch() {
    std::string_view bytes = from_queue_;
    for (event::Entry entry; event::TakeEntry(bytes, entry);) Admit(entry, start());
    RETURN_IF_ERROR(RunSteps());
    from_queue_.clear();
    return absl::OkStatus();
  }

  void Admit(event::Entry entry, WallTime from) {
    if (entry.received_at < from) {
      BookOne(*task_, Line::TERM_BEFORE_START, entry);
    } else if (!MeetsCondition(entry)) {
      BookOne(*task_, Line::TERM_DROPPED, entry);
    } else {
      if (tools_.checker && tools_.checker->Checks(entry.source, entry.name)) {
        tools_.checker->Check(entry, checked_bodies_.emplace_back());
      }
      entry.dead() ? staging_->Add(entry) : admitted_.push_back({.entry = entry});
    }
  }

  absl::Status RunSteps() {
    RETURN_IF_ERROR(staging_->Run(tools_.chain.get(), admitted_, event::RejectedBy::kFlow, [this](const auto& entry) {
      keying_ ? keying_->AddEvent(entry) : staging_->Add(entry);
    }));
    admitted_.clear();
    checked_bodies_.clear();
    return absl::OkStatus();
  }

  bool MeetsCondition(const event::Entry& entry) {
    if (flow_.where.empty()) return true;
    record_.clear();
    event::AppendQueueRecord(record_, entry);
    subject_.Reset(record_);
    return where_.Matches(subject_);
  }

  const config::Fanout& fanout_;
  const config::Flow flow_;
  Tools tools_;
  Inputs inputs_;
  stage::Task* task_ = nullptr;
  std::optional<Staging> staging_;
  std::optional<Keying> keying_;
  condition::Condition where_;
  bool announcing_replay_ = false;
  bool foreign_logged_ = false;
  SteadyTime block_began_;
  SteadyTime life_shown_;

  // Reused from batch to batch.
  block::Unpacker unpacker_;
  std::vector<bool> unwanted_;  // By group.
  record::Reader records_;
  std::string from_queue_;
  std::vector<steps::Item> admitted_;
  std::deque<std::string> checked_bodies_;
  condition::Subject subject_;
  std::string record_;
};

}  // namespace

std::unique_ptr<stage::Stage> MakeFlow(const config::Fanout& fanout, config::Flow flow, int partition, Tools tools) {
  return std::make_unique<Flow>(fanout, std::move(flow), partition, std::move(tools));
}

}  // namespace oncelog::flow
