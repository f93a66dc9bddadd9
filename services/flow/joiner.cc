#include "flow/joiner.h"

#include <algorithm>
#include <deque>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "flow/keying.h"
#include "flow/staging.h"
#include "stage/edges.h"
#include "state/table.h"
#include "topology/topology.h"

namespace oncelog::flow {
namespace {

// The table has a key for each frame that waits, and one for each join key.
constexpr std::string_view kHeldPrefix = "h";
constexpr std::string_view kRowsPrefix = "r";
constexpr std::size_t kChangedBytesMax = 16 * kMiB;
constexpr int kFramesPerTurn = 16;

struct Held {
  WallTime newest = WallTime::min();  // Of `receivedAt`.
  WallTime oldest = WallTime::max();
  std::uint64_t commit = 0;
  std::uint64_t number = 0;

  std::string key() const { return absl::StrCat(kHeldPrefix, BytesOf(*this)); }
  friend auto operator<=>(const Held&, const Held&) = default;
};

class Joiner final : public stage::Stage {
 public:
  Joiner(const config::Fanout& fanout, config::Flow flow, int partition, std::string folder,
         std::unique_ptr<steps::Chain> chain)
      : fanout_(fanout),
        flow_(std::move(flow)),
        partition_(partition),
        folder_(std::move(folder)),
        chain_(std::move(chain)),
        fields_(*flow_.join) {}

  absl::Status Start(stage::Task& task) override {
    task_ = &task;
    v1::FlowState& state = *task.checkpoint().mutable_flow();
    if (std::cmp_greater(state.partitions(), flow_.partitions)) return topology::HasMorePartitions(flow_);
    state.set_partitions(flow_.partitions);
    staging_.emplace(task, fanout_, flow_);
    RETURN_IF_ERROR(
        task.Follow({.stream = topology::Keyed(flow_.name), .index = partition_}, {.writers = fanout_.partitions}));
    ASSIGN_OR_RETURN(
        table_, state::Table::Open(task, {.changelog = {.stream = topology::JoinTable(flow_.name), .index = partition_},
                                          .folder = folder_}));
    return table_->Scan(kHeldPrefix, [this](std::string_view key, std::string_view /*frame*/) {
      Held held;
      if (!absl::ConsumePrefix(&key, kHeldPrefix) || !TakeFixed(key, held)) return false;
      Remember(held);
      return true;
    });
  }

  absl::Status OnBlock(const v1::Input& /*input*/, v1::Block& block) override {
    for (const v1::Frame& frame : block.frames()) {
      ASSIGN_OR_RETURN(const auto items, unpacker_.Unpack(frame));
      if (items.empty()) continue;
      if (items.front().entry.source == join::kRowSource) {
        RETURN_IF_ERROR(AddRows(items));
      } else {
        Hold(frame, items);
      }
    }
    return absl::OkStatus();
  }

  absl::StatusOr<bool> Gather(Duration& wait) override {
    for (int released = 0; released < kFramesPerTurn && IsFirstDue(); ++released) {
      wait = 0us;
      task_->NoteWork(task_->clock().Now());
      RETURN_IF_ERROR(ReleaseFirst());
    }
    return IsFirstDue();
  }

  bool Full() const override { return table_->pending_bytes() > kChangedBytesMax; }

  absl::Status BeforeCommit() override {
    staging_->Flush();
    if (const auto read_to = stage::WatermarkOf(task_->checkpoint().inputs())) {
      task_->SetWatermark(oldest_held_.empty() ? *read_to : std::min(*read_to, *oldest_held_.begin() - 1us));
    }
    return table_->BeforeCommit();
  }

  absl::Status AfterCommit() override { return table_->AfterCommit(); }

 private:
  absl::Status AddRows(std::span<const block::Unpacked> items) {
    for (const block::Unpacked& item : items) {
      const std::string key = absl::StrCat(kRowsPrefix, item.entry.user);
      ASSIGN_OR_RETURN(std::string rows, table_->Get(key));
      join::AddRow(rows, item.entry, ValueOfRow(item.entry), *flow_.join);
      table_->Put(key, std::move(rows));
    }
    return absl::OkStatus();
  }

  void Hold(const v1::Frame& frame, std::span<const block::Unpacked> items) {
    Held held{.commit = task_->checkpoint().commit(), .number = frames_held_++};
    for (const block::Unpacked& item : items) {
      held.newest = std::max(held.newest, item.entry.received_at);
      held.oldest = std::min(held.oldest, item.entry.received_at);
    }
    table_->Put(held.key(), block::Serialize(frame));
    Remember(held);
    for (const v1::Group& group : frame.groups()) {
      task_->Book(v1::LedgerLine::TERM_HELD, group.source(), group.minute(), block::TallyOf(group));
    }
  }

  void Remember(const Held& held) {
    held_.insert(held);
    oldest_held_.insert(held.oldest);
  }

  bool IsFirstDue() {
    const std::optional<WallTime> read_to = stage::WatermarkOf(task_->checkpoint().inputs());
    return read_to && !held_.empty() && held_.begin()->newest + flow_.join->wait <= *read_to;
  }

  absl::Status ReleaseFirst() {
    const Held held = held_.extract(held_.begin()).value();
    oldest_held_.erase(oldest_held_.find(held.oldest));
    ASSIGN_OR_RETURN(const std::string stored, table_->Get(held.key()));
    table_->Put(held.key(), "");
    v1::Frame frame;
    RETURN_IF_ERROR(block::Parse(stored, frame));
    for (const v1::Group& group : frame.groups()) {
      task_->Book(v1::LedgerLine::TERM_HELD, group.source(), group.minute(), event::Tally{} -= block::TallyOf(group));
    }
    ASSIGN_OR_RETURN(const auto items, unpacker_.Unpack(frame));
    return Join(items);
  }

  absl::Status Join(std::span<const block::Unpacked> items) {
    absl::flat_hash_map<std::string, const std::string*> fetched;
    std::deque<std::string> all_rows;
    std::vector<steps::Item> joined;
    for (const block::Unpacked& item : items) {
      const auto [place, is_new] = fetched.try_emplace(absl::StrCat(kRowsPrefix, fields_.KeyOf(item.entry)));
      if (is_new) {
        ASSIGN_OR_RETURN(all_rows.emplace_back(), table_->Get(place->first));
        place->second = &all_rows.back();
      }
      if (const auto value = join::ValueFor(*place->second, item.entry, *flow_.join); value.ok()) {
        joined.push_back({.entry = item.entry, .joined = *value});
      } else {
        staging_->AddDeadLetter(item.entry, event::RejectedBy::kJoin, "row_forgotten", value.status().message());
      }
    }
    return staging_->Run(chain_.get(), joined, event::RejectedBy::kJoin,
                         [this](const auto& entry) { staging_->Add(entry); });
  }

  const config::Fanout& fanout_;
  const config::Flow flow_;
  const int partition_;
  const std::string folder_;
  const std::unique_ptr<steps::Chain> chain_;
  join::Fields fields_;
  stage::Task* task_ = nullptr;
  std::optional<Staging> staging_;
  std::unique_ptr<state::Table> table_;
  std::set<Held> held_;  // In the order in which they fall due.
  std::multiset<WallTime> oldest_held_;
  std::uint64_t frames_held_ = 0;
  block::Unpacker unpacker_;
};

}  // namespace

std::unique_ptr<stage::Stage> MakeJoiner(const config::Fanout& fanout, config::Flow flow, int partition,
                                         std::string folder, std::unique_ptr<steps::Chain> chain) {
  return std::make_unique<Joiner>(fanout, std::move(flow), partition, std::move(folder), std::move(chain));
}

}  // namespace oncelog::flow
