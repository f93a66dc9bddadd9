#include "flow/staging.h"

#include <bit>

#include "event/record.h"
#include "topology/topology.h"

namespace oncelog::flow {

Staging::Staging(stage::Task& task, const config::Fanout& fanout, const config::Flow& flow)
    : task_(task),
      range_bits_(std::countr_zero(static_cast<unsigned>(flow.partitions))),
      packer_(range_bits_, v1::Frame::CODEC_LZ4, [this](int /*lane*/, v1::Frame frame) { Send(std::move(frame)); }) {
  task.block_header().set_partitions(flow.partitions);
  // With a join, both its tasks and the flow's own write there.
  task.block_header().set_writers(fanout.partitions * (flow.join ? 2 : 1));
  for (int index = 0; index < flow.partitions; ++index) {
    task.AddOutput({.stream = topology::Staged(flow.name), .index = index});
  }
}

void Staging::Send(v1::Frame frame) {
  const auto output = static_cast<int>(frame.range() % (1U << range_bits_));
  task_.Send(output, std::move(frame));
}

void Staging::AddDeadLetter(event::Entry entry, event::RejectedBy stage, std::string_view reason,
                            std::string_view detail) {
  std::string body;
  event::Reject(entry, stage, reason, detail, body);
  Add(entry);
}

absl::Status Staging::Run(steps::Chain* chain, std::span<steps::Item> items, event::RejectedBy stage,
                          absl::FunctionRef<void(const event::Entry&)> keep) {
  if (chain != nullptr && !items.empty()) RETURN_IF_ERROR(chain->Run(items));
  for (const steps::Item& item : items) {
    if (item.fate == steps::Item::Fate::kKept) {
      keep(item.entry);
    } else if (item.fate == steps::Item::Fate::kDropped) {
      BookOne(task_, v1::LedgerLine::TERM_DROPPED, item.entry);
    } else {
      AddDeadLetter(item.entry, stage, item.reason, item.detail);
    }
  }
  return absl::OkStatus();
}

void BookOne(stage::Task& task, stage::Term term, const event::Entry& entry) {
  task.Book(term, entry.source, block::MinuteOf(entry.received_at), event::Tally::Of(entry.fingerprint));
}

}  // namespace oncelog::flow
