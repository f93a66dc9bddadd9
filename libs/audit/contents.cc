#include "audit/contents.h"

#include <simdjson.h>

#include "block/frame.h"
#include "stream/scan.h"
#include "topology/topology.h"

namespace oncelog::audit {
namespace {

using Value = simdjson::simdjson_result<simdjson::ondemand::value>;

// Ids may be numbers.
std::string_view TextOf(Value value) {
  std::string_view text;
  if (value.get(text) != simdjson::SUCCESS && value.raw_json_token().get(text) != simdjson::SUCCESS) return {};
  return text;
}

void ReadMember(std::string_view name, Value value, bool dead, Delivered& record) {
  if (name == "fingerprint") record.fingerprint = event::FromHex(TextOf(value));
  if (name == "source") record.source = TextOf(value);
  if (name == (dead ? "reason" : "event")) record.detail = TextOf(value);
  if (name == "messageId") record.message_id = TextOf(value);
  if (name == "event" && dead) record.message_id = TextOf(value["messageId"]);
  if (name == "receivedAt") record.received_at = ParseRfc3339(TextOf(value)).value_or(WallTime());
}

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
  simdjson::ondemand::parser parser;
  std::string padded;
  return VisitAll(log, stream, [&](const stream::Message& message) {
    padded = message.record.value;
    Delivered record;
    simdjson::ondemand::document document;
    simdjson::ondemand::object object;
    if (parser.iterate(simdjson::pad(padded)).get(document) == simdjson::SUCCESS &&
        document.get(object) == simdjson::SUCCESS) {
      for (auto member : object) {
        std::string_view name;
        if (member.escaped_key().get(name) != simdjson::SUCCESS) break;
        ReadMember(name, member.value(), dead, record);
      }
    }
    visit(message, record);
  });
}

}  // namespace oncelog::audit
