#include "stage/loop.h"

#include <algorithm>

#include "stage/checkpoints.h"
#include "stage/edges.h"
#include "topology/topology.h"

namespace oncelog::stage {
namespace {

constexpr std::size_t kLargeReadBytes = 1 * kMiB;
constexpr int kOpenLinesMax = 128;
// An upstream transaction shows partition by partition; this fraction of the interval lets the rest arrive.
constexpr int kSettleDivisor = 8;
constexpr Duration kCatchUpMax = 4s;

std::size_t TransactionBytes(const config::Config& config, Place place) {
  if (!config.kafka) return 4 * kMiB;
  // Records take six times the room of frames, and each further transaction costs the broker dearly.
  return (place == Place::kBeforeQueue ? 16 : 6) * kMiB;
}

}  // namespace

LoopOptions PaceFor(const config::Config& config, std::string task, Place place) {
  const bool sets_pace = place == Place::kFirst;
  return {.task = std::move(task),
          .commit_interval = config.commit_interval / (sets_pace ? 1 : 2),
          .mark_spacing = config.watermark_interval / (sets_pace ? 1 : 4),
          .heartbeat = config.watermark_interval * (sets_pace ? 1 : 2),
          .transaction_bytes = TransactionBytes(config, place)};
}

Loop::Loop(stream::Log& log, const Clock& clock, const Meters& meters, LoopOptions options,
           std::unique_ptr<Stage> stage)
    : log_(log), clock_(clock), meters_(meters), options_(std::move(options)), stage_(std::move(stage)) {}

absl::Status Loop::Start() {
  ASSIGN_OR_RETURN(writer_, log_.OpenWriter(options_.task));
  ASSIGN_OR_RETURN(committed_, LoadCheckpoint(log_, options_.task));
  if (committed_.life() == 0) {
    committed_.set_life(RandomId());
  } else {
    left_at_ = FromMicros(committed_.committed_at());
  }
  if (committed_.has_gap() && !skipping_gap()) return absl::DataLossError(committed_.gap().reason());

  checkpoint_ = committed_;
  ledger_.emplace(*checkpoint_.mutable_open_lines());
  inbox_.emplace(log_, options_.tail, clock_, checkpoint_, *ledger_);
  ledger_output_ = outbox_.AddRecordOutput({.stream = topology::kLedger});
  header_.set_writer(options_.task);
  RETURN_IF_ERROR(stage_->Start(*this));
  inbox_->DropGapOutOfReach();
  return Commit();
}

absl::StatusOr<bool> Loop::Turn(Duration wait) {
  wait = std::clamp<Duration>(CommitDue() - clock_.Steady(), 0us, wait);
  ASSIGN_OR_RETURN(const bool more_outside, stage_->Gather(wait));
  const auto full = [this] { return outbox_.bytes() >= options_.transaction_bytes || stage_->Full(); };
  ASSIGN_OR_RETURN(const Inbox::Delivery delivery, inbox_->Deliver(*stage_, wait, full));
  has_read_ = true;
  if (delivery.oldest_block) NoteWork(*delivery.oldest_block);
  if (delivery.watermark) SetWatermark(*delivery.watermark);
  // Most of a commit's cost is fixed, so what is waiting already should share it.
  const Duration grace = more_outside || delivery.bytes >= kLargeReadBytes ? kCatchUpMax : 0us;
  if (full() || clock_.Steady() - grace >= CommitDue()) RETURN_IF_ERROR(Commit());
  return more_outside || delivery.any;
}

absl::Status Loop::Finish(bool drained) {
  if (drained) stage_->Leaving();
  MarkNow();
  return Commit();
}

bool Loop::Fail(const absl::Status& failure) {
  if (!inbox_) return committed_.has_gap() && !skipping_gap();
  const std::optional<v1::Gap> gap = inbox_->GapBehind(failure);
  if (!gap) return false;
  *committed_.mutable_gap() = *gap;
  committed_.set_commit(committed_.commit() + 1);
  return Write({}, committed_).ok();
}

absl::Status Loop::Follow(const stream::Partition& partition, const InputOptions& options) {
  return inbox_->Follow(partition, options);
}

int Loop::AddOutput(const stream::Partition& partition) {
  const auto saved = std::ranges::find_if(checkpoint_.outputs(), [&](const v1::Output& output) {
    return output.stream() == partition.stream && output.partition() == partition.index;
  });
  return outbox_.AddBlockOutput(partition,
                                saved == checkpoint_.outputs().end() ? event::Tally{} : block::TallyOf(*saved));
}

void Loop::Send(int output, v1::Frame frame) {
  ledger_->BookFrame(v1::LedgerLine::TERM_WROTE, outbox_.PartitionOf(output).stream, frame);
  outbox_.Send(output, std::move(frame));
}

void Loop::Book(Term term, std::string_view source, std::int64_t minute, event::Tally tally) {
  ledger_->Book(term, {}, source, minute, tally);
}

void Loop::NoteWork(WallTime arrived) {
  if (!pending_since_) pending_since_ = clock_.Steady();
  oldest_pending_ = std::min(oldest_pending_, arrived);
}

SteadyTime Loop::MarkDue() const {
  if (mark_now_) return SteadyTime();
  return marked_at_ + (checkpoint_.watermark() == marked_watermark_ ? options_.heartbeat : options_.mark_spacing);
}

SteadyTime Loop::CommitDue() const {
  if (!pending_since_) return MarkDue();
  if (mark_now_) return SteadyTime();
  return std::max({committed_at_ + options_.commit_interval, turn_at_,
                   *pending_since_ + std::max(options_.linger, options_.commit_interval / kSettleDivisor)});
}

absl::Status Loop::Commit() {
  do {
    commit_again_ = false;
    RETURN_IF_ERROR(CommitOnce());
  } while (commit_again_);
  return absl::OkStatus();
}

absl::Status Loop::CommitOnce() {
  const SteadyTime began = clock_.Steady();
  checkpoint_.set_commit(checkpoint_.commit() + 1);
  checkpoint_.set_committed_at(ToMicros(clock_.Now()));
  RETURN_IF_ERROR(stage_->BeforeCommit());
  const bool marking = began >= MarkDue();
  SealBlocks(marking);
  if (marking || checkpoint_.open_lines_size() > kOpenLinesMax) TurnLedgerPage();
  inbox_->SavePositions();
  RETURN_IF_ERROR(Write(outbox_.TakeBatch(), checkpoint_));

  const TermCounts counts = ledger_->TakeCounts();
  Measure(began, counts);
  if (options_.budget != nullptr && counts[v1::LedgerLine::TERM_READ] > 0 && began >= turn_at_)
    turn_at_ = options_.budget->TakeTurn(began);
  committed_ = checkpoint_;
  committed_at_ = began;
  if (marking) {
    marked_at_ = began;
    marked_watermark_ = checkpoint_.watermark();
    mark_now_ = false;
  }
  outbox_.Clear();
  pending_since_.reset();
  oldest_pending_ = WallTime::max();
  return stage_->AfterCommit();
}

void Loop::SealBlocks(bool marking) {
  v1::Block header = header_;
  header.set_commit(checkpoint_.commit());
  header.set_written_at(checkpoint_.committed_at());
  header.clear_farewell();
  v1::Block mark;
  mark.set_farewell(header_.farewell());
  if (checkpoint_.has_watermark()) mark.set_watermark(checkpoint_.watermark());
  outbox_.Seal(header, marking ? &mark : nullptr);
  outbox_.Save(*checkpoint_.mutable_outputs());
}

void Loop::TurnLedgerPage() {
  constexpr int kPageLinesMax = 4'096;
  const Lines lines = ledger_->TakeLines();
  for (int first = 0; first < lines.size(); first += kPageLinesMax) {
    v1::LedgerPage page;
    page.set_task(options_.task);
    page.set_life(checkpoint_.life());
    page.set_commit(checkpoint_.commit());
    page.set_written_at(checkpoint_.committed_at());
    page.mutable_lines()->Add(lines.begin() + first, lines.begin() + std::min(first + kPageLinesMax, lines.size()));
    outbox_.Append(ledger_output_, {.value = block::Serialize(page)});
  }
}

absl::Status Loop::Write(stream::Batch batch, const v1::Checkpoint& checkpoint) {
  const std::string value = block::Serialize(checkpoint);
  batch.appends.push_back(
      {.partition = CheckpointPartition(options_.task), .records = {{.key = options_.task, .value = value}}});
  for (const v1::Input& input : checkpoint.inputs()) batch.unread.push_back(PositionOf(input));
  return writer_->Commit(batch);
}

void Loop::Measure(SteadyTime commit_began, const TermCounts& counts) {
  const WallTime now = clock_.Now();
  meters_.Count(counts);
  meters_.skipped.Increment(static_cast<double>(checkpoint_.skipped_events() - committed_.skipped_events()));
  meters_.commits.Increment();
  meters_.commit_seconds.Observe(ToSeconds(clock_.Steady() - commit_began));
  if (has_read_) {
    reached_ = std::min(now, oldest_pending_);
    if (pending_since_) meters_.latency_seconds.Observe(ToSeconds(now - *reached_));
    meters_.lag_seconds.Set(ToSeconds(now - *reached_));
  }
  if (checkpoint_.has_watermark())
    meters_.watermark_age_seconds.Set(ToSeconds(now - FromMicros(checkpoint_.watermark())));
}

}  // namespace oncelog::stage
