#include "audit/contents.h"

#include "block/frame.h"
#include "record/reader.h"
#include "stream/scan.h"
#include "topology/topology.h"

namespace oncelog::audit {
namespace {

absl::Status VisitAll(stream::Log& log, const std::string& stream,
                      const std::function<void(const stream::Message&)>& visit) {
  ASSIGN_OR_RETURN(std::vector<stream::Position> from, stream::StartOf(log, stream));
  return stream::Follower(log, std::move(from)).CatchUp([&](const stream::Message& message) {
    visit(message);
    return absl::OkStatus();
  });
}

}  // namespace

absl::Status VisitEntries(stream::Log& log, const std::string& stream,
                          const std::function<void(const stream::Message&, const event::Entry&)>& visit) {
  block::Unpacker unpacker;
  return VisitAll(log, stream, [&](const stream::Message& message) {
    v1::Block block;
    if (!block::Parse(message.record.value, block).ok()) return;
    for (const v1::Frame& frame : block.frames()) {
      const auto items = unpacker.Unpack(frame).value_or(std::span<const block::Unpacked>());
      for (const auto& item : items) visit(message, item.entry);
    }
  });
}

absl::Status VisitDelivered(stream::Log& log, const std::string& stream,
                            const std::function<void(const stream::Message&, const Delivered&)>& visit) {
  const bool dead = stream == topology::kDead;
  record::Reader reader;
  record::Reader event_reader;
  return VisitAll(log, stream, [&](const stream::Message& message) {
    const auto members = reader.Members(message.record.value);
    const auto of_event = dead ? event_reader.Members(record::Find(members, "event").json) : members;
    visit(message, {.fingerprint = event::FromHex(record::Find(members, "fingerprint").text),
                    .source = record::Find(members, "source").text,
                    .message_id = record::Find(of_event, "messageId").text,
                    .detail = record::Find(members, dead ? "reason" : "event").text,
                    .received_at = ParseRfc3339(record::Find(members, "receivedAt").text).value_or(WallTime())});
  });
}

}  // namespace oncelog::audit
