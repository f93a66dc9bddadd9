#include "stream/scan.h"

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"

namespace oncelog::stream {
namespace {

absl::Status ReadUntil(Reader& reader, int input, const Partition& partition, Offset end, const Visit& visit) {
  constexpr Duration kPatience = 25s;
  for (SteadyTime moved_at = Clock::System().Steady(); reader.Next(input) < end;) {
    const Offset before = reader.Next(input);
    const auto messages = reader.Poll(500ms);
    // The bounds had this place a moment ago, so a broker that has just become leader is the likelier cause.
    if (absl::IsOutOfRange(messages.status())) return absl::UnavailableError(messages.status().message());
    RETURN_IF_ERROR(messages.status());
    for (const Message& message : *messages) RETURN_IF_ERROR(visit(message));
    if (reader.Next(input) != before) moved_at = Clock::System().Steady();
    if (Clock::System().Steady() - moved_at > kPatience) {
      return absl::UnavailableError(absl::StrCat("cannot read ", partition.stream, "/", partition.index,
                                                 " to its end: the broker is away or a transaction hangs"));
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status Follower::CatchUp(const Visit& visit) {
  std::vector<std::pair<int, Offset>> behind;
  for (int input = 0; input < std::ssize(from_); ++input) {
    ASSIGN_OR_RETURN(const Bounds bounds, log_.GetBounds(from_[input].partition));
    if (from_[input].next == Offset::kOldest) from_[input].next = bounds.oldest;  // Saves Kafka's client a query.
    const Offset next = from_[input].next;
    if (next < bounds.oldest || next > bounds.end)
      return absl::OutOfRangeError(from_[input].partition.stream + " no longer has the place to read");
    if (next < bounds.end) behind.emplace_back(input, bounds.end);
  }
  if (behind.empty()) return absl::OkStatus();
  // A reader with no patience would keep a broker busy, so it stays only for this call.
  ASSIGN_OR_RETURN(const auto reader, log_.OpenReader(Patience::kNone));
  for (const Position& position : from_) RETURN_IF_ERROR(reader->Add(position).status());
  const absl::Cleanup keep_place = [&] {
    for (int input = 0; Position& position : from_) position.next = reader->Next(input++);
  };
  for (const auto& [input, end] : behind)
    RETURN_IF_ERROR(ReadUntil(*reader, input, from_[input].partition, end, visit));
  return absl::OkStatus();
}

absl::Status Scan(Log& log, const Position& from, const Visit& visit) { return Follower(log, {from}).CatchUp(visit); }

absl::StatusOr<std::vector<Position>> StartOf(Log& log, const std::string& stream) {
  ASSIGN_OR_RETURN(const int count, log.CountPartitions(stream));
  std::vector<Position> positions(count);
  for (int index = 0; index < count; ++index) positions[index].partition = {.stream = stream, .index = index};
  return positions;
}

absl::Status AppendOne(Log& log, const Partition& partition, Record record) {
  ASSIGN_OR_RETURN(const auto writer, log.OpenWriter(absl::StrCat("operator.", RandomId())));
  return writer->Commit({.appends = {{.partition = partition, .records = {record}}}});
}

}  // namespace oncelog::stream
