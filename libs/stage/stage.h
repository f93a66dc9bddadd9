// What a stage supplies to the transactional loop, and what the loop offers it.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "block/frame.h"
#include "stream/log.h"

namespace oncelog::stage {

using Term = v1::LedgerLine::Term;

struct InputOptions {
  // Where to begin if the task has not read this partition before.
  stream::Offset from = stream::Offset::kOldest;
  // Whether it is in order that events were written there before the first one that the task sees.
  bool may_join_midway = false;
  // Set if the task begins here later than in the pipeline as a whole: the time at which it does.
  std::optional<WallTime> joined_at;
  // Of what the partition holds already, only the events received from this time on are wanted.
  std::optional<WallTime> received_from;
  v1::Input::Kind kind = v1::Input::KIND_BLOCKS;
  // How many tasks write there, if their blocks do not say.
  std::optional<int> writers;
};

// The partitions of a flow's queue whose number leaves `index` when divided by `of`, also those that a split adds.
struct QueueShare {
  std::string flow;
  int index = 0;
  int of = 1;
  bool from_end = false;  // Where to begin if the task has read none of them before.
};

struct QueueRecord {
  int partition = 0;
  stream::Offset offset{};
  std::string_view user;
  std::string_view json;
};

// The open transaction of one task. Nothing done through it shows until the loop commits.
class Task {
 public:
  virtual ~Task() = default;

  virtual stream::Log& log() = 0;
  virtual const Clock& clock() const = 0;
  // The stage owns its `state`, and may read the rest.
  virtual v1::Checkpoint& checkpoint() = 0;
  // True during a Start that follows `admin skip`.
  virtual bool skipping_gap() const = 0;
  // Call it during long work. Cancelled once the task should stop.
  virtual absl::Status KeepAlive() = 0;

  // Has a partition's blocks brought to OnBlock, from the committed position. An input that Start does not name
  // again is forgotten.
  virtual absl::Status Follow(const stream::Partition& partition, const InputOptions& options) = 0;
  // Has a queue's records brought to OnQueueRecord, from the committed positions. The checkpoint's watermark then
  // says up to which `receivedAt` the task has been given them all. At most once, in Start.
  virtual absl::Status FollowQueue(const QueueShare& share) = 0;
  // Has a partition's records brought to OnRecord, from its oldest at every start.
  virtual absl::Status Watch(const stream::Partition& partition) = 0;

  // Names a partition that gets this task's blocks and watermarks. Returns its number, for Send.
  virtual int AddOutput(const stream::Partition& partition) = 0;
  // The fields that every block of this task carries.
  virtual v1::Block& block_header() = 0;
  virtual void Send(int output, v1::Frame frame) = 0;
  // The same for plain records, which get no watermarks. Append copies the bytes.
  virtual int AddRecordOutput(const stream::Partition& partition) = 0;
  virtual void Append(int record_output, stream::Record record) = 0;

  // Enters events in the ledger. The loop itself enters what was read and written.
  virtual void Book(Term term, std::string_view source, std::int64_t minute, event::Tally tally) = 0;
  // For a stage without inputs, which must say these itself: work arrived at that time, and the watermark.
  virtual void NoteWork(WallTime arrived) = 0;
  virtual void SetWatermark(WallTime watermark) = 0;
  // Sends the watermark to every output with the next commit, and makes that commit due now.
  virtual void MarkNow() = 0;
  // Commits again before anything more is read.
  virtual void CommitAgain() = 0;
};

// One life of one task's logic. After any error the loop destroys it and starts another from what is committed.
// DataLoss and OutOfRange mean a gap, and halt the task until `admin skip`. All calls come from one thread.
class Stage {
 public:
  virtual ~Stage() = default;

  // Earlier owners are fenced and the checkpoint is loaded. `task` outlives the stage.
  virtual absl::Status Start(Task& task) = 0;
  virtual absl::Status OnBlock(const v1::Input& /*input*/, v1::Block& /*block*/) { return absl::OkStatus(); }
  virtual absl::Status OnRecord(stream::Record /*record*/) { return absl::OkStatus(); }
  virtual absl::Status OnQueueRecord(const QueueRecord& /*record*/) { return absl::OkStatus(); }
  // True makes the loop commit before it hands over more.
  virtual bool Full() const { return false; }
  // For a stage fed from outside the log: takes in work, waiting up to `wait`, which it then sets to zero.
  // Returns whether more is waiting.
  virtual absl::StatusOr<bool> Gather(Duration& /*wait*/) { return false; }
  // The next commit is the last of a clean stop with nothing left to read.
  virtual void Leaving() {}
  virtual absl::Status BeforeCommit() { return absl::OkStatus(); }
  // Only here may local state be made durable.
  virtual absl::Status AfterCommit() { return absl::OkStatus(); }
};

using MakeStage = std::function<std::unique_ptr<Stage>()>;

}  // namespace oncelog::stage
