#include "stage/inbox.h"

#include <algorithm>
#include <ranges>

#include "base/logging.h"
#include "stage/edges.h"
#include "topology/topology.h"

namespace oncelog::stage {

stream::Position PositionOf(const v1::Input& input) {
  return {.partition = {.stream = input.stream(), .index = input.partition()}, .next = stream::Offset{input.next()}};
}

Inbox::Inbox(stream::Log& log, stream::SharedTail* tail, const Clock& clock, v1::Checkpoint& checkpoint, Ledger& ledger)
    : log_(log),
      tail_(tail),
      clock_(clock),
      checkpoint_(checkpoint),
      ledger_(ledger),
      saved_(std::exchange(*checkpoint.mutable_inputs(), {})),
      skipping_(checkpoint.gap().skip()) {
  // A gap at a record stays, as accepted, until the task comes to that record again.
  if (checkpoint_.gap().stream().empty()) checkpoint_.clear_gap();
}

absl::Status Inbox::Follow(const stream::Partition& partition, const InputOptions& options) {
  v1::Input& input = *checkpoint_.add_inputs();
  const auto saved =
      std::ranges::find_if(saved_, [&](const auto& one) { return PositionOf(one).partition == partition; });
  if (saved != saved_.end()) {
    input = *saved;
  } else {
    input.set_stream(partition.stream);
    input.set_partition(partition.index);
    input.set_next(std::to_underlying(options.from));
    input.set_joined_midway(options.may_join_midway);
    input.set_kind(options.kind);
    input.set_writers_known(options.writers.has_value());
    input.set_writers(options.writers.value_or(0));
    if (options.joined_at) input.set_joined_at(ToMicros(*options.joined_at));
    if (options.received_from) {
      ASSIGN_OR_RETURN(const stream::Bounds bounds, log_.GetBounds(partition));
      input.set_received_from(ToMicros(*options.received_from));
      input.set_received_from_until(std::to_underlying(bounds.end));
    }
  }
  if (skipping_) {
    ASSIGN_OR_RETURN(const bool overtaken, IsOvertaken(PositionOf(input)));
    if (overtaken) {
      input.set_next(std::to_underlying(stream::Offset::kOldest));
      AcceptGap(input);
      if (checkpoint_.gap().stream() == partition.stream) checkpoint_.clear_gap();
    }
  }
  return Add(PositionOf(input), &input);
}

absl::Status Inbox::FollowQueue(const QueueShare& share) {
  queue_.emplace(share, QueueMarks(share.flow), static_cast<int>(inputs_.size()));
  RETURN_IF_ERROR(Watch({.stream = topology::kMarks}));
  return FollowNewQueuePartitions(share.from_end && checkpoint_.commit() == 0);
}

absl::Status Inbox::FollowNewQueuePartitions(bool from_end) {
  const std::string stream = topology::Queue(queue_->share.flow);
  ASSIGN_OR_RETURN(const int partitions, log_.CountPartitions(stream));
  for (int& index = queue_->partitions; index < partitions; ++index) {
    if (index % queue_->share.of != queue_->share.index) continue;
    const stream::Partition partition{.stream = stream, .index = index};
    ASSIGN_OR_RETURN(const stream::Bounds bounds, log_.GetBounds(partition));
    InputOptions options{.from = from_end ? bounds.end : bounds.oldest, .kind = v1::Input::KIND_QUEUE};
    if (options.from > stream::Offset{0}) options.joined_at = clock_.Now();
    RETURN_IF_ERROR(Follow(partition, options));
  }
  return absl::OkStatus();
}

// A mark is committed with or after the records that it covers, so they lie before the ends that are taken later.
absl::StatusOr<bool> Inbox::AdvanceQueueWatermark() {
  if (!undelivered_.empty()) return false;
  if (!queue_->coming_watermark && queue_->marks.TakeNews()) {
    RETURN_IF_ERROR(FollowNewQueuePartitions(false));
    queue_->coming_watermark = queue_->marks.Least(queue_->partitions);
    for (int number = 0; queue_->coming_watermark && number < std::ssize(inputs_); ++number) {
      if (inputs_[number] == nullptr || inputs_[number]->kind() != v1::Input::KIND_QUEUE) continue;
      ASSIGN_OR_RETURN(const stream::Bounds bounds, log_.GetBounds(PositionOf(*inputs_[number]).partition));
      queue_->ends[number] = bounds.end;
    }
  }
  const auto is_read = [this](const auto& end) { return reader_->Next(end.first) >= end.second; };
  if (!queue_->coming_watermark || !std::ranges::all_of(queue_->ends, is_read)) return false;
  queue_->watermark = std::exchange(queue_->coming_watermark, std::nullopt);
  return true;
}

absl::Status Inbox::Watch(const stream::Partition& partition) { return Add({.partition = partition}, nullptr); }

absl::Status Inbox::Add(const stream::Position& from, v1::Input* input) {
  if (!reader_) {
    ASSIGN_OR_RETURN(reader_, tail_ != nullptr ? tail_->OpenReader() : log_.OpenReader(stream::Patience::kMuch));
  }
  RETURN_IF_ERROR(reader_->Add(from).status());
  inputs_.push_back(input);
  return absl::OkStatus();
}

absl::StatusOr<bool> Inbox::IsOvertaken(const stream::Position& position) {
  if (position.next == stream::Offset::kOldest) return false;
  ASSIGN_OR_RETURN(const stream::Bounds bounds, log_.GetBounds(position.partition));
  return position.next < bounds.oldest || position.next > bounds.end;
}

void Inbox::DropGapOutOfReach() {
  if (!std::ranges::contains(checkpoint_.inputs(), checkpoint_.gap().stream(), &v1::Input::stream))
    checkpoint_.clear_gap();
}

absl::Status Inbox::Poll(Duration wait) {
  const auto messages = reader_->Poll(wait);
  // If damaged records held events, the counts in the next block say so, at a place that an operator can skip.
  // A queue has no such counts.
  if (absl::IsDataLoss(messages.status()) && (!queue_ || skipping_)) {
    if (!std::exchange(damage_logged_, true))
      logging::Error("damaged records", {{"error", messages.status().message()}});
    return absl::OkStatus();
  }
  poll_failed_ = !messages.ok();
  if (messages.ok()) undelivered_ = *messages;
  return messages.status();
}

absl::StatusOr<Inbox::Delivery> Inbox::Deliver(Stage& stage, Duration wait, const std::function<bool()>& full) {
  if (reader_ && undelivered_.empty()) RETURN_IF_ERROR(Poll(wait));
  Delivery delivery{.any = !undelivered_.empty()};
  for (; !undelivered_.empty() && !full(); undelivered_ = undelivered_.subspan(1)) {
    delivery.bytes += undelivered_.front().record.value.size();
    RETURN_IF_ERROR(DeliverOne(stage, undelivered_.front(), delivery));
  }
  place_.Clear();
  bool queue_moved = false;
  if (queue_) {
    ASSIGN_OR_RETURN(queue_moved, AdvanceQueueWatermark());
  }
  if (!queue_moved && !delivery.oldest_block) return delivery;
  const std::optional<WallTime> watermark = queue_ ? queue_->watermark : WatermarkOf(checkpoint_.inputs());
  if (watermark || checkpoint_.has_watermark()) {
    delivery.watermark = HeldByReplays(watermark.value_or(FromMicros(checkpoint_.watermark())), checkpoint_.inputs());
  }
  return delivery;
}

absl::Status Inbox::DeliverOne(Stage& stage, const stream::Message& message, Delivery& delivery) {
  v1::Input* input = inputs_[message.input];
  if (input == nullptr) {
    const bool is_mark = queue_ && message.input == queue_->marks_input;
    return is_mark ? queue_->marks.Note(message.record) : stage.OnRecord(message.record);
  }
  if (input->kind() == v1::Input::KIND_QUEUE) {
    if (!delivery.oldest_block) delivery.oldest_block = clock_.Now();
    place_.Clear();
    return stage.OnQueueRecord({.partition = input->partition(),
                                .offset = message.offset,
                                .user = message.record.key,
                                .json = message.record.value});
  }
  place_.set_stream(input->stream());
  place_.set_offset(std::to_underlying(message.offset));
  ASSIGN_OR_RETURN(const std::optional<WallTime> written_at, DeliverBlock(stage, *input, message));
  const WallTime time = written_at.value_or(WallTime::max());
  delivery.oldest_block = std::min(delivery.oldest_block.value_or(time), time);
  return absl::OkStatus();
}

absl::StatusOr<std::optional<WallTime>> Inbox::DeliverBlock(Stage& stage, v1::Input& input,
                                                            const stream::Message& message) {
  if (const v1::Gap& gap = checkpoint_.gap();
      gap.skip() && gap.stream() == place_.stream() && gap.offset() == place_.offset()) {
    const bool unreadable = gap.unreadable();
    checkpoint_.clear_gap();
    AcceptGap(input);
    if (unreadable) return std::nullopt;
  }
  if (message.offset >= stream::Offset{input.received_from_until()}) input.clear_received_from();
  v1::Block& block = block_;
  place_.set_unreadable(true);
  RETURN_IF_ERROR(block::Parse(message.record.value, block));
  place_.set_unreadable(false);
  ASSIGN_OR_RETURN(const std::uint64_t skipped, CountBlock(input, block));
  checkpoint_.set_skipped_events(checkpoint_.skipped_events() + skipped);
  const Term term = input.kind() == v1::Input::KIND_REPLAYS ? v1::LedgerLine::TERM_REPLAYED : v1::LedgerLine::TERM_READ;
  for (const v1::Frame& frame : block.frames()) ledger_.BookFrame(term, input.stream(), frame);
  place_.set_unreadable(true);
  RETURN_IF_ERROR(stage.OnBlock(input, block));
  return FromMicros(block.written_at());
}

void Inbox::SavePositions() {
  for (int number = 0; v1::Input* input : inputs_) {
    const stream::Offset next = reader_->Next(number++);
    if (input != nullptr) input->set_next(std::to_underlying(next));
  }
  for (const stream::Message& message : undelivered_ | std::views::reverse) {
    if (v1::Input* input = inputs_[message.input]) input->set_next(std::to_underlying(message.offset));
  }
}

std::optional<v1::Gap> Inbox::GapBehind(const absl::Status& failure) {
  if (!absl::IsDataLoss(failure) && !absl::IsOutOfRange(failure)) return std::nullopt;
  // A broker that has just become leader can refuse an offset that is in fact there.
  if (poll_failed_ && absl::IsOutOfRange(failure)) {
    SavePositions();
    const auto overtaken = [this](const v1::Input& input) { return IsOvertaken(PositionOf(input)).value_or(false); };
    if (std::ranges::none_of(checkpoint_.inputs(), overtaken)) return std::nullopt;
  }
  v1::Gap gap = place_;
  gap.set_reason(failure.message());
  return gap;
}

}  // namespace oncelog::stage
