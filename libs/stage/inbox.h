#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "stage/ledger.h"
#include "stage/queue_marks.h"
#include "stream/shared_tail.h"

namespace oncelog::stage {

// The reading side of a task: its inputs, their positions in the checkpoint, and the gaps in them.
class Inbox {
 public:
  struct Delivery {
    bool any = false;  // Something was read, so more may be waiting.
    std::size_t bytes = 0;
    std::optional<WallTime> oldest_block;
    std::optional<WallTime> watermark;  // Set if it may have moved.
  };

  // Takes the saved inputs and gap out of `checkpoint`; Follow puts back those that are still wanted.
  Inbox(stream::Log& log, stream::SharedTail* tail, const Clock& clock, v1::Checkpoint& checkpoint, Ledger& ledger);

  absl::Status Follow(const stream::Partition& partition, const InputOptions& options);
  absl::Status FollowQueue(const QueueShare& share);
  absl::Status Watch(const stream::Partition& partition);
  // After the stage's Start: an accepted gap that the task can no longer come to must not excuse a later one.
  void DropGapOutOfReach();
  // Hands `stage` what arrives within `wait`, and keeps the rest for the next call once `full` is true.
  absl::StatusOr<Delivery> Deliver(Stage& stage, Duration wait, const std::function<bool()>& full);
  void SavePositions();

  // The gap that `failure`, from any step of the task, stands for. Empty if trying again may help.
  std::optional<v1::Gap> GapBehind(const absl::Status& failure);

 private:
  struct Queue {
    QueueShare share;
    QueueMarks marks;
    int marks_input = 0;
    int partitions = 0;
    // It holds once each input has been read up to its offset in `ends`.
    std::optional<WallTime> coming_watermark;
    std::map<int, stream::Offset> ends;
    std::optional<WallTime> watermark;
  };

  absl::Status FollowNewQueuePartitions(bool from_end);
  // Whether the queue's watermark has moved.
  absl::StatusOr<bool> AdvanceQueueWatermark();
  absl::Status DeliverOne(Stage& stage, const stream::Message& message, Delivery& delivery);
  absl::Status Poll(Duration wait);
  absl::Status Add(const stream::Position& from, v1::Input* input);
  absl::StatusOr<bool> IsOvertaken(const stream::Position& position);
  absl::StatusOr<std::optional<WallTime>> DeliverBlock(Stage& stage, v1::Input& input, const stream::Message& message);

  stream::Log& log_;
  stream::SharedTail* tail_;  // May be null.
  const Clock& clock_;
  v1::Checkpoint& checkpoint_;
  Ledger& ledger_;
  google::protobuf::RepeatedPtrField<v1::Input> saved_;
  bool skipping_;
  std::unique_ptr<stream::Reader> reader_;
  std::vector<v1::Input*> inputs_;  // By the reader's number. Null for a watched partition.
  std::optional<Queue> queue_;
  std::span<const stream::Message> undelivered_;
  v1::Block block_;  // Reused, with its buffers.
  v1::Gap place_;    // Of the record being handled.
  bool poll_failed_ = false;
  bool damage_logged_ = false;
};

stream::Position PositionOf(const v1::Input& input);

}  // namespace oncelog::stage
