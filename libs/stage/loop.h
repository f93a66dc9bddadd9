// The one transactional loop: read, transform, then commit output, positions, state and ledger together.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "config/config.h"
#include "stage/commit_budget.h"
#include "stage/inbox.h"
#include "stage/meters.h"
#include "stage/outbox.h"

namespace oncelog::stage {

struct LoopOptions {
  std::string task;
  Duration commit_interval;  // The least time between two commits that are not forced by size.
  Duration mark_spacing;     // The least time between two watermarks.
  Duration heartbeat;        // The most: an idle task still shows that it lives, and that its log can be written.
  Duration linger{};         // How long work waits for more before it is committed.
  std::size_t transaction_bytes = 16 * kMiB;
  stream::SharedTail* tail = nullptr;
  CommitBudget* budget = nullptr;  // Spaces the commits after reading events, unless their size forces them.
  std::function<absl::Status()> keep_alive = [] { return absl::OkStatus(); };
};

// The first task sets the pace of commits and watermarks; later ones only follow, and so add little delay.
enum class Place : std::uint8_t { kFirst, kBetween, kBeforeQueue };

LoopOptions PaceFor(const config::Config& config, std::string task, Place place);

// One life of a task. After any error, call Fail and destroy it: the next life trusts only what is committed.
// For one thread.
class Loop final : private Task {
 public:
  Loop(stream::Log& log, const Clock& clock, const Meters& meters, LoopOptions options, std::unique_ptr<Stage> stage);

  // Fences earlier owners, loads the checkpoint, starts the stage and commits once.
  absl::Status Start();
  // Reads for up to `wait`, and commits if that is due. Returns whether more input may be waiting.
  absl::StatusOr<bool> Turn(Duration wait);
  // Commits what is pending, at a clean stop. `drained` says that nothing was left to read.
  absl::Status Finish(bool drained);
  // Records the gap behind `failure`, if there is one. Returns whether the task now waits for `admin skip`.
  bool Fail(const absl::Status& failure);

  // When the input that this life has committed was written. Its first commit, before any reading, says nothing.
  std::optional<WallTime> reached() const { return reached_; }
  // When an earlier life last committed, if one has.
  std::optional<WallTime> left_at() const { return left_at_; }

 private:
  stream::Log& log() override { return log_; }
  const Clock& clock() const override { return clock_; }
  v1::Checkpoint& checkpoint() override { return checkpoint_; }
  bool skipping_gap() const override { return committed_.gap().skip(); }
  absl::Status KeepAlive() override { return options_.keep_alive(); }
  absl::Status Follow(const stream::Partition& partition, const InputOptions& options) override;
  absl::Status FollowQueue(const QueueShare& share) override { return inbox_->FollowQueue(share); }
  absl::Status Watch(const stream::Partition& partition) override { return inbox_->Watch(partition); }
  int AddOutput(const stream::Partition& partition) override;
  v1::Block& block_header() override { return header_; }
  void Send(int output, v1::Frame frame) override;
  int AddRecordOutput(const stream::Partition& partition) override { return outbox_.AddRecordOutput(partition); }
  void Append(int record_output, stream::Record record) override { outbox_.Append(record_output, record); }
  void Book(Term term, std::string_view source, std::int64_t minute, event::Tally tally) override;
  void NoteWork(WallTime arrived) override;
  void SetWatermark(WallTime watermark) override { checkpoint_.set_watermark(ToMicros(watermark)); }
  void MarkNow() override { mark_now_ = true; }
  void CommitAgain() override { commit_again_ = true; }

  SteadyTime MarkDue() const;
  SteadyTime CommitDue() const;
  absl::Status Commit();
  absl::Status CommitOnce();
  void SealBlocks(bool marking);
  void TurnLedgerPage();
  absl::Status Write(stream::Batch batch, const v1::Checkpoint& checkpoint);
  void Measure(SteadyTime commit_began, const TermCounts& counts);

  stream::Log& log_;
  const Clock& clock_;
  const Meters& meters_;
  const LoopOptions options_;

  std::unique_ptr<stream::Writer> writer_;
  v1::Checkpoint committed_;
  v1::Checkpoint checkpoint_;
  std::optional<Ledger> ledger_;
  std::optional<Inbox> inbox_;
  Outbox outbox_;
  v1::Block header_;
  int ledger_output_ = 0;

  std::optional<SteadyTime> pending_since_;
  WallTime oldest_pending_ = WallTime::max();
  std::optional<WallTime> reached_;
  std::optional<WallTime> left_at_;
  SteadyTime committed_at_;
  SteadyTime turn_at_;
  SteadyTime marked_at_;
  std::int64_t marked_watermark_ = 0;
  bool has_read_ = false;
  bool mark_now_ = true;
  bool commit_again_ = false;

  std::unique_ptr<Stage> stage_;  // Last, so that it goes first.
};

}  // namespace oncelog::stage
