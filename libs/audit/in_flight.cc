#include "audit/in_flight.h"

#include "join/rows.h"
#include "record/reader.h"
#include "stage/inbox.h"

namespace oncelog::audit {
namespace {

absl::Status StayWithinBounds(stream::Log& log, std::vector<stream::Position>& from) {
  for (stream::Position& position : from) {
    ASSIGN_OR_RETURN(const stream::Bounds bounds, log.GetBounds(position.partition));
    // What retention has taken is not in flight, and so shows as a mismatch.
    if (position.next < bounds.oldest || position.next > bounds.end) position.next = stream::Offset::kOldest;
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::vector<Sheet>> MeasureInFlight(stream::Log& log, const Books& books,
                                                   std::vector<stream::Position> from) {
  RETURN_IF_ERROR(StayWithinBounds(log, from));
  std::vector<Sheet> sheets(from.size());
  RETURN_IF_ERROR(stream::Follower(log, std::move(from)).CatchUp([&](const stream::Message& message) {
    v1::Block block;
    if (!block::Parse(message.record.value, block).ok()) return absl::OkStatus();  // The same goes for damage.
    const auto writer = books.cut().find(block.writer());
    if (writer == books.cut().end() || block.commit() > writer->second.commit()) return absl::OkStatus();
    for (const v1::Frame& frame : block.frames()) {
      block::SumGroups(frame, [&](const block::Group& run) {
        if (run.minute < books.first_minute() || run.source == join::kRowSource) return;
        sheets[message.input].cells[{.minute = run.minute, .source = std::string(run.source)}] += run.tally;
      });
    }
    return absl::OkStatus();
  }));
  return sheets;
}

absl::StatusOr<Sheet> MeasureUnreadRecords(stream::Log& log, const Books& books, std::vector<stream::Position> from) {
  RETURN_IF_ERROR(StayWithinBounds(log, from));
  Sheet sheet;
  record::Reader records;
  RETURN_IF_ERROR(stream::Follower(log, std::move(from)).CatchUp([&](const stream::Message& message) {
    const std::optional<event::Entry> entry = records.EntryOf(message.record.value);
    if (entry && block::MinuteOf(entry->received_at) >= books.first_minute()) {
      sheet.cells[{.minute = block::MinuteOf(entry->received_at), .source = std::string(entry->source)}] +=
          event::Tally::Of(entry->fingerprint);
    }
    return absl::OkStatus();
  }));
  return sheet;
}

stream::Position ReadingPosition(const Books& books, const std::string& task, const stream::Partition& partition) {
  if (const auto checkpoint = books.cut().find(task); checkpoint != books.cut().end()) {
    for (const v1::Input& input : checkpoint->second.inputs()) {
      if (stream::Position position = stage::PositionOf(input); position.partition == partition) return position;
    }
  }
  return {.partition = partition};
}

}  // namespace oncelog::audit
