#include "filter/heritage.h"

#include <algorithm>
#include <bit>
#include <thread>

#include "filter/memory.h"
#include "topology/topology.h"

namespace oncelog::filter {
namespace {

int ParentOf(int partition) { return partition - static_cast<int>(std::bit_floor(static_cast<unsigned>(partition))); }

// Blocks arrive in order, so once each writer has sent one that knows of `partition`, no older one is left.
bool HasHandedOver(const v1::Checkpoint& parent, int partition) {
  if (parent.inputs().empty()) return false;
  const v1::Input& staged = parent.inputs(0);
  return staged.writers() > 0 && std::cmp_greater_equal(staged.upstreams_size(), staged.writers()) &&
         std::ranges::all_of(staged.upstreams(),
                             [&](const auto& flow) { return std::cmp_greater(flow.partitions(), partition); });
}

}  // namespace

Heritage::Heritage(stage::Task& task, const std::string& flow, int partition)
    : task_(task),
      partition_(partition),
      parent_task_(topology::FilterTask(flow, ParentOf(partition))),
      parent_changelog_{.stream = topology::Changelog(flow), .index = ParentOf(partition)},
      output_(task.AddRecordOutput({.stream = topology::Changelog(flow), .index = partition})),
      checkpoints_(task.log(), parent_task_) {}

absl::StatusOr<bool> Heritage::Copy(Duration wait) {
  if (!reader_) RETURN_IF_ERROR(OpenOnceParentIsDone());
  if (!reader_) {
    std::this_thread::sleep_for(std::min<Duration>(wait, 50ms));
    return false;
  }
  if (reader_->Next(0) < end_) {
    const auto messages = reader_->Poll(wait);
    // The parent may have expired what came next; the next life then starts from its new beginning.
    if (!messages.ok()) return absl::UnavailableError(messages.status().message());
    for (const stream::Message& message : *messages) RETURN_IF_ERROR(CopyRecord(message.record.value));
    state().set_inherit_from(std::to_underlying(reader_->Next(0)));
    task_.NoteWork(task_.clock().Now());
  }
  if (reader_->Next(0) >= end_) {
    state().set_inherited(true);
    task_.MarkNow();
  }
  return true;
}

absl::Status Heritage::OpenOnceParentIsDone() {
  ASSIGN_OR_RETURN(stage::Checkpoints checkpoints, checkpoints_.Read());
  const v1::Checkpoint& parent = checkpoints[parent_task_];
  if (!HasHandedOver(parent, partition_)) return absl::OkStatus();
  state().set_uptime(parent.filter().uptime());
  if (parent.filter().has_too_late_before()) state().set_too_late_before(parent.filter().too_late_before());
  ASSIGN_OR_RETURN(const stream::Bounds bounds, task_.log().GetBounds(parent_changelog_));
  end_ = bounds.end;
  ASSIGN_OR_RETURN(reader_, task_.log().OpenReader(stream::Patience::kSome));
  const stream::Offset from{std::max(state().inherit_from(), parent.filter().changelog_start())};
  return reader_->Add({.partition = parent_changelog_, .next = from}).status();
}

absl::Status Heritage::CopyRecord(std::string_view value) {
  v1::ChangelogRecord record;
  RETURN_IF_ERROR(ParseChangelogRecord(value, record));
  const int bits = std::bit_width(static_cast<unsigned>(partition_));
  std::string ours;
  std::string_view rest = record.fingerprints();
  for (event::Fingerprint key; TakeFixed(rest, key);) {
    if (std::cmp_equal(event::RangeOf(key, bits), partition_)) AppendFixed(ours, key);
  }
  if (ours.empty()) return absl::OkStatus();
  record.set_count_before(state().changelog_count());
  state().set_changelog_count(state().changelog_count() + (ours.size() / sizeof(event::Fingerprint)));
  record.set_fingerprints(std::move(ours));
  task_.Append(output_, {.value = block::Serialize(record)});
  return absl::OkStatus();
}

}  // namespace oncelog::filter
