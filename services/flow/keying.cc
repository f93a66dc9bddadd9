#include "flow/keying.h"

#include "topology/topology.h"

namespace oncelog::flow {
namespace {

constexpr std::string_view kRowStart = R"({"":)";

}  // namespace

Keying::Keying(stage::Task& task, const config::Fanout& fanout, const config::Flow& flow)
    : fields_(*flow.join), packer_(0, v1::Frame::CODEC_LZ4, [this, &task](int lane, v1::Frame frame) {
        task.Send(outputs_[lane / 2], std::move(frame));
      }) {
  for (int index = 0; index < fanout.partitions; ++index) {
    outputs_.push_back(task.AddOutput({.stream = topology::Keyed(flow.name), .index = index}));
  }
}

void Keying::AddRow(const event::Entry& table_event) {
  const join::Fields::Row row = fields_.RowOf(table_event);
  if (row.key.empty()) return;
  body_.assign(kRowStart).append(row.value).append("}");
  Add({.fingerprint = table_event.fingerprint,
       .received_at = table_event.received_at,
       .timestamp = table_event.timestamp,
       .source = join::kRowSource,
       .user = row.key,
       .body = body_},
      StableHash(row.key), true);
}

void Keying::AddEvent(const event::Entry& entry) {
  const std::string_view key = fields_.KeyOf(entry);
  Add(entry, key.empty() ? entry.fingerprint.low : StableHash(key), false);
}

void Keying::Add(const event::Entry& entry, std::uint64_t hash, bool is_row) {
  packer_.Add((static_cast<int>(hash % outputs_.size()) * 2) + (is_row ? 1 : 0), entry);
}

std::string_view ValueOfRow(const event::Entry& row) {
  return row.body.substr(kRowStart.size(), row.body.size() - kRowStart.size() - 1);
}

}  // namespace oncelog::flow
