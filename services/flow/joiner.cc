#include "flow/joiner.h"

#include <algorithm>
#include <deque>
#include <map>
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
constexpr Duration kClockErrorMax = 10min;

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
    BringBackFromFuture();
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
    if (const std::optional<WallTime> read_to = ReadTo()) {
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
    block::SumGroups(frame, [this](const block::Group& group) {
      task_->Book(v1::LedgerLine::TERM_HELD, group.source, group.minute, group.tally);
    });
  }

  void Remember(const Held& held) {
    held_.emplace(held.newest, held);
    oldest_held_.insert(held.oldest);
  }

  std::optional<WallTime> ReadTo() const { return stage::WatermarkOf(task_->checkpoint().inputs()); }

  // An event that a wrong clock stamped would hold its frame, and so the flow's watermark, until that time has come.
  void BringBackFromFuture() {
    const WallTime now = std::max(task_->clock().Now(), ReadTo().value_or(WallTime::min()));
    while (!held_.empty() && held_.rbegin()->first > now + kClockErrorMax) {
      held_.emplace(now, held_.extract(std::prev(held_.end())).value().second);
    }
  }

  bool IsFirstDue() const {
    const std::optional<WallTime> read_to = ReadTo();
    return read_to && !held_.empty() && held_.begin()->first + flow_.join->wait <= *read_to;
  }

  absl::Status ReleaseFirst() {
    const Held held = held_.extract(held_.begin()).value().second;
    oldest_held_.erase(oldest_held_.find(held.oldest));
    ASSIGN_OR_RETURN(const std::string stored, table_->Get(held.key()));
    table_->Put(held.key(), "");
    v1::Frame frame;
    RETURN_IF_ERROR(block::Parse(stored, frame));
    block::SumGroups(frame, [this](const block::Group& group) {
      task_->Book(v1::LedgerLine::TERM_HELD, group.source, group.minute, event::Tally{} -= group.tally);
    });
    ASSIGN_OR_RETURN(const auto items, unpacker_.Unpack(frame));
    return Join(items);
  }

  // Key by key, since each may have megabytes of rows.
  absl::Status Join(std::span<const block::Unpacked> items) {
    std::map<std::string, std::vector<const event::Entry*>> by_key;
    for (const block::Unpacked& item : items) {
      by_key[absl::StrCat(kRowsPrefix, fields_.KeyOf(item.entry))].push_back(&item.entry);
    }
    std::deque<std::string> values;
    std::vector<steps::Item> joined;
    for (const auto& [key, entries] : by_key) {
      ASSIGN_OR_RETURN(const std::string rows, table_->Get(key));
      for (const event::Entry* entry : entries) {
        if (const auto value = join::ValueFor(rows, *entry, *flow_.join); value.ok()) {
          joined.push_back({.entry = *entry, .joined = values.emplace_back(*value)});
        } else {
          staging_->AddDeadLetter(*entry, event::RejectedBy::kJoin, "row_forgotten", value.status().message());
        }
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
  std::set<std::pair<WallTime, Held>> held_;  // By when their `wait` begins.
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
