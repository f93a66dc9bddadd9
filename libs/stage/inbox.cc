#include "stage/inbox.h"

#include <algorithm>
#include <ranges>

#include "base/logging.h"
#include "stage/edges.h"

namespace oncelog::stage {

stream::Position PositionOf(const v1::Input& input) {
  return {.partition = {.stream = input.stream(), .index = input.partition()}, .next = stream::Offset{input.next()}};
}

Inbox::Inbox(stream::Log& log, v1::Checkpoint& checkpoint, Ledger& ledger)
    : log_(log),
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

absl::Status Inbox::Watch(const stream::Partition& partition) { return Add({.partition = partition}, nullptr); }

absl::Status Inbox::Add(const stream::Position& from, v1::Input* input) {
  if (!reader_) {
    ASSIGN_OR_RETURN(reader_, log_.OpenReader());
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
  if (absl::IsDataLoss(messages.status())) {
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
    const stream::Message& message = undelivered_.front();
    v1::Input* input = inputs_[message.input];
    if (input == nullptr) {
      RETURN_IF_ERROR(stage.OnRecord(message.record));
      continue;
    }
    place_.set_stream(input->stream());
    place_.set_offset(std::to_underlying(message.offset));
    ASSIGN_OR_RETURN(const std::optional<WallTime> written_at, DeliverBlock(stage, *input, message));
    const WallTime time = written_at.value_or(WallTime::max());
    delivery.oldest_block = std::min(delivery.oldest_block.value_or(time), time);
  }
  place_.Clear();
  return delivery;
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
  v1::Block block;
  place_.set_unreadable(true);
  RETURN_IF_ERROR(block::Parse(message.record.value, block));
  place_.set_unreadable(false);
  ASSIGN_OR_RETURN(const std::uint64_t skipped, CountBlock(input, block));
  checkpoint_.set_skipped_events(checkpoint_.skipped_events() + skipped);
  for (const v1::Frame& frame : block.frames()) ledger_.BookFrame(v1::LedgerLine::TERM_READ, input.stream(), frame);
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
