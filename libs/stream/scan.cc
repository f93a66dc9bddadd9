#include "stream/scan.h"

#include "absl/strings/str_cat.h"

namespace oncelog::stream {

absl::Status Scan(Log& log, const Position& from, const std::function<absl::Status(const Message&)>& visit) {
  constexpr Duration kPatience = 25s;
  ASSIGN_OR_RETURN(const Bounds bounds, log.GetBounds(from.partition));
  if (bounds.end == (from.next == Offset::kOldest ? bounds.oldest : from.next)) return absl::OkStatus();
  ASSIGN_OR_RETURN(const auto reader, log.OpenReader());
  ASSIGN_OR_RETURN(const int input, reader->Add(from));
  SteadyTime moved_at = Clock::System().Steady();
  do {
    const Offset before = reader->Next(input);
    ASSIGN_OR_RETURN(const auto messages, reader->Poll(500ms));
    for (const Message& message : messages) RETURN_IF_ERROR(visit(message));
    if (reader->Next(input) != before) moved_at = Clock::System().Steady();
    if (Clock::System().Steady() - moved_at > kPatience) {
      return absl::UnavailableError(absl::StrCat("cannot read ", from.partition.stream, "/", from.partition.index,
                                                 " to its end: the broker is away or a transaction hangs"));
    }
    // A start past the end never counts as done: the reader reports it.
  } while (reader->Next(input) < bounds.end || reader->Next(input) == from.next);
  return absl::OkStatus();
}

absl::StatusOr<std::map<std::string, std::string>> ReadLatest(Log& log, const Partition& partition) {
  std::map<std::string, std::string> latest;
  RETURN_IF_ERROR(Scan(log, {.partition = partition}, [&](const Message& message) {
    latest[std::string(message.record.key)] = message.record.value;
    return absl::OkStatus();
  }));
  std::erase_if(latest, [](const auto& item) { return item.second.empty(); });
  return latest;
}

absl::Status AppendOne(Log& log, const Partition& partition, Record record) {
  ASSIGN_OR_RETURN(const auto writer, log.OpenWriter(absl::StrCat("operator.", RandomId())));
  return writer->Commit({.appends = {{.partition = partition, .records = {record}}}});
}

}  // namespace oncelog::stream
