#pragma once

#include <span>

#include "absl/functional/function_ref.h"
#include "block/packer.h"
#include "stage/stage.h"
#include "steps/chain.h"

namespace oncelog::flow {

// A task's way to its flow's filter.
class Staging {
 public:
  // Its outputs must be the task's first.
  Staging(stage::Task& task, const config::Fanout& fanout, const config::Flow& flow);
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;

  // Whether all of the frame's events belong to one partition of the filter.
  bool CanSend(const v1::Frame& frame) const { return std::cmp_greater_equal(frame.range_bits(), range_bits_); }
  void Send(v1::Frame frame);
  void Add(const event::Entry& entry) { packer_.Add(0, entry); }
  void AddDeadLetter(event::Entry entry, event::RejectedBy stage, std::string_view reason, std::string_view detail);
  // Runs `chain`, which may be null. Counts what it drops, stages what it fails on, and hands the rest to `keep`.
  absl::Status Run(steps::Chain* chain, std::span<steps::Item> items, event::RejectedBy stage,
                   absl::FunctionRef<void(const event::Entry&)> keep);
  void Flush() { packer_.Flush(); }

 private:
  stage::Task& task_;
  const int range_bits_;
  block::Packer packer_;  // LZ4, as its frames make only one hop.
};

void BookOne(stage::Task& task, stage::Term term, const event::Entry& entry);

}  // namespace oncelog::flow
