#pragma once

#include <deque>
#include <string>
#include <vector>

#include "block/frame.h"
#include "stream/log.h"

namespace oncelog::stage {

// What one transaction will write: records, and frames gathered into blocks. It owns their bytes.
class Outbox {
 public:
  int AddRecordOutput(const stream::Partition& partition);
  void Append(int record_output, stream::Record record);

  // `written` is what earlier lives of the task put there.
  int AddBlockOutput(const stream::Partition& partition, event::Tally written);
  void Send(int output, v1::Frame frame);
  const stream::Partition& PartitionOf(int output) const { return appends_[outputs_[output].record_output].partition; }
  // Turns the frames into blocks that begin as `header` does. With `mark`, each output gets at least one block,
  // and its last also has the fields of `mark`.
  void Seal(const v1::Block& header, const v1::Block* mark);
  // Updates what has been written to each output.
  void Save(google::protobuf::RepeatedPtrField<v1::Output>& outputs) const;

  // The result points into this object until Clear.
  stream::Batch TakeBatch();
  void Clear();

  std::size_t bytes() const { return bytes_; }

 private:
  struct BlockOutput {
    int record_output = 0;
    event::Tally written;
    std::vector<v1::Frame> frames;
  };

  std::string_view Keep(std::string_view bytes, std::string*& page);
  void SealOutput(BlockOutput& output, const v1::Block& header, const v1::Block* mark);

  std::vector<stream::Batch::Append> appends_;
  std::vector<BlockOutput> outputs_;
  std::deque<std::string> blocks_;
  // Reused from one transaction to the next: fresh memory costs a page fault for every few events.
  std::deque<std::string> pages_;
  std::vector<std::string*> open_pages_;  // One for each record output, so that its records are read in one sweep.
  std::size_t pages_used_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace oncelog::stage
