#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "stage/ledger.h"

namespace oncelog::stage {

// The reading side of a task: its inputs, their positions in the checkpoint, and the gaps in them.
class Inbox {
 public:
  struct Delivery {
    bool any = false;  // Something was read, so more may be waiting.
    std::optional<WallTime> oldest_block;
  };

  // Takes the saved inputs and gap out of `checkpoint`; Follow puts back those that are still wanted.
  Inbox(stream::Log& log, v1::Checkpoint& checkpoint, Ledger& ledger);

  absl::Status Follow(const stream::Partition& partition, const InputOptions& options);
  absl::Status Watch(const stream::Partition& partition);
  // After the stage's Start: an accepted gap that the task can no longer come to must not excuse a later one.
  void DropGapOutOfReach();
  // Hands `stage` what arrives within `wait`, and keeps the rest for the next call once `full` is true.
  absl::StatusOr<Delivery> Deliver(Stage& stage, Duration wait, const std::function<bool()>& full);
  void SavePositions();

  // The gap that `failure`, from any step of the task, stands for. Empty if trying again may help.
  std::optional<v1::Gap> GapBehind(const absl::Status& failure);

 private:
  absl::Status Poll(Duration wait);
  absl::Status Add(const stream::Position& from, v1::Input* input);
  absl::StatusOr<bool> IsOvertaken(const stream::Position& position);
  absl::StatusOr<std::optional<WallTime>> DeliverBlock(Stage& stage, v1::Input& input, const stream::Message& message);

  stream::Log& log_;
  v1::Checkpoint& checkpoint_;
  Ledger& ledger_;
  google::protobuf::RepeatedPtrField<v1::Input> saved_;
  bool skipping_;
  std::unique_ptr<stream::Reader> reader_;
  std::vector<v1::Input*> inputs_;  // By the reader's number. Null for a watched partition.
  std::span<const stream::Message> undelivered_;
  v1::Gap place_;  // Of the record being handled.
  bool poll_failed_ = false;
  bool damage_logged_ = false;
};

stream::Position PositionOf(const v1::Input& input);

}  // namespace oncelog::stage
