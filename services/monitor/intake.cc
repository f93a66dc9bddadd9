#include "monitor/intake.h"

#include <algorithm>

#include "stage/checkpoints.h"
#include "topology/topology.h"

namespace oncelog::monitor {

absl::StatusOr<std::unique_ptr<Intake>> Intake::Open(stream::Log& log, const Clock& clock,
                                                     const std::set<int>& partitions) {
  auto intake = std::make_unique<Intake>(log, clock);
  for (const int index : partitions) {
    intake->inputs_.push_back({.position = {.partition = {.stream = topology::kIngest, .index = index}}});
  }
  RETURN_IF_ERROR(intake->MoveToEnds());
  RETURN_IF_ERROR(intake->LearnWriters());
  return intake;
}

absl::Status Intake::LearnWriters() {
  ASSIGN_OR_RETURN(const stage::Checkpoints checkpoints, stage::CheckpointReader(log_).Read());
  for (const auto& [task, checkpoint] : checkpoints) {
    for (const v1::Output& output : checkpoint.outputs()) {
      const stream::Partition written{.stream = output.stream(), .index = output.partition()};
      for (Input& input : inputs_) {
        if (input.position.partition == written) input.upstreams.Expect(task, output.count());
      }
    }
  }
  return absl::OkStatus();
}

absl::Status Intake::OpenReader() {
  ASSIGN_OR_RETURN(auto reader, log_.OpenReader(stream::Patience::kSome));
  for (const Input& input : inputs_) RETURN_IF_ERROR(reader->Add(input.position).status());
  reader_ = std::move(reader);
  return absl::OkStatus();
}

absl::Status Intake::Read(Duration wait, const Visit& visit) {
  if (!reader_) RETURN_IF_ERROR(OpenReader());
  const auto messages = reader_->Poll(wait);
  if (!messages.ok()) {
    reader_.reset();
    return messages.status();
  }
  for (const stream::Message& message : *messages) {
    Input& input = inputs_[message.input];
    // The events of an unreadable block show as missed before its writer's next.
    if (v1::Block block; block::Parse(message.record.value, block).ok()) {
      visit(input.position.partition.index, block, input.upstreams.Count(block));
    }
  }
  for (int number = 0; Input& input : inputs_) input.position.next = reader_->Next(number++);
  PassSoundings();
  return absl::OkStatus();
}

void Intake::PassSoundings() {
  const auto reached = [](const Input& input, stream::Offset end) { return input.position.next >= end; };
  for (; !ahead_.empty() && std::ranges::equal(inputs_, ahead_.front().ends, reached); ahead_.pop_front()) {
    caught_up_at_ = ahead_.front().time;
  }
}

absl::StatusOr<Intake::Sounding> Intake::FindEnds() {
  Sounding sounding{.time = clock_.Steady()};
  for (const Input& input : inputs_) {
    ASSIGN_OR_RETURN(const stream::Bounds bounds, log_.GetBounds(input.position.partition));
    sounding.ends.push_back(bounds.end);
  }
  return sounding;
}

absl::Status Intake::Sound(Duration spacing) {
  if (clock_.Steady() - (ahead_.empty() ? caught_up_at_ : ahead_.back().time) < spacing) return absl::OkStatus();
  ASSIGN_OR_RETURN(Sounding sounding, FindEnds());
  ahead_.push_back(std::move(sounding));
  PassSoundings();
  return absl::OkStatus();
}

absl::Status Intake::MoveToEnds() {
  reader_.reset();
  ASSIGN_OR_RETURN(const Sounding sounding, FindEnds());
  for (std::size_t i = 0; i < inputs_.size(); ++i) inputs_[i].position.next = sounding.ends[i];
  ahead_.clear();
  caught_up_at_ = sounding.time;
  return absl::OkStatus();
}

absl::Status Intake::SkipAhead() {
  RETURN_IF_ERROR(MoveToEnds());
  for (Input& input : inputs_) input.upstreams.NoteSkip();
  return absl::OkStatus();
}

std::optional<WallTime> Intake::WatermarkOf(int partition) const {
  return std::ranges::find(inputs_, partition, [](const Input& input) { return input.position.partition.index; })
      ->upstreams.watermark();
}

}  // namespace oncelog::monitor
