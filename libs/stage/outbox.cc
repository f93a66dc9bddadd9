#include "stage/outbox.h"

#include <algorithm>
#include <utility>

namespace oncelog::stage {
namespace {

constexpr std::size_t kPageBytes = 64 * kKiB;
constexpr std::size_t kBlockBytes = 768 * kKiB;
constexpr std::size_t kBlockPlainBytes = 4 * kMiB;  // The filter unpacks a whole block into one transaction.

}  // namespace

int Outbox::AddRecordOutput(const stream::Partition& partition) {
  appends_.push_back({.partition = partition});
  open_pages_.push_back(nullptr);
  return static_cast<int>(appends_.size()) - 1;
}

void Outbox::Append(int record_output, stream::Record record) {
  std::string*& page = open_pages_[record_output];
  appends_[record_output].records.push_back({.key = Keep(record.key, page), .value = Keep(record.value, page)});
  bytes_ += sizeof record + record.key.size() + record.value.size();
}

std::string_view Outbox::Keep(std::string_view bytes, std::string*& page) {
  if (bytes.size() > kPageBytes / 4) return blocks_.emplace_back(bytes);
  if (page == nullptr || page->size() + bytes.size() > kPageBytes) {
    if (pages_used_ == pages_.size()) pages_.emplace_back().reserve(kPageBytes);
    page = &pages_[pages_used_++];
  }
  *page += bytes;
  return std::string_view(*page).substr(page->size() - bytes.size());
}

int Outbox::AddBlockOutput(const stream::Partition& partition, event::Tally written) {
  outputs_.push_back({.record_output = AddRecordOutput(partition), .written = written});
  return static_cast<int>(outputs_.size()) - 1;
}

void Outbox::Send(int output, v1::Frame frame) {
  bytes_ += outputs_[output].frames.emplace_back(std::move(frame)).ByteSizeLong();
}

void Outbox::Seal(const v1::Block& header, const v1::Block* mark) {
  for (BlockOutput& output : outputs_) {
    if (mark != nullptr || !output.frames.empty()) SealOutput(output, header, mark);
  }
}

void Outbox::SealOutput(BlockOutput& output, const v1::Block& header, const v1::Block* mark) {
  auto next = output.frames.begin();
  do {
    v1::Block block = header;
    block.set_count_before(output.written.count);
    block.set_sum_before(output.written.sum);
    for (std::size_t bytes = 0, plain_bytes = 0; next != output.frames.end(); ++next) {
      bytes += next->GetCachedSize();
      plain_bytes += next->plain_bytes();
      if ((bytes > kBlockBytes || plain_bytes > kBlockPlainBytes) && !block.frames().empty()) break;
      output.written += block::TallyOfFrame(*next);
      *block.add_frames() = std::move(*next);
    }
    if (mark != nullptr && next == output.frames.end()) block.MergeFrom(*mark);
    appends_[output.record_output].records.push_back({.value = blocks_.emplace_back(block::Serialize(block))});
  } while (next != output.frames.end());
  output.frames.clear();
  if (mark != nullptr && mark->farewell() == v1::Block::FAREWELL_CLEAN) output.written = {};
}

void Outbox::Save(google::protobuf::RepeatedPtrField<v1::Output>& outputs) const {
  for (const BlockOutput& output : outputs_) {
    const stream::Partition& partition = appends_[output.record_output].partition;
    const auto found = std::ranges::find_if(outputs, [&](const v1::Output& saved) {
      return saved.partition() == partition.index && saved.stream() == partition.stream;
    });
    v1::Output& saved = found == outputs.end() ? *outputs.Add() : *found;
    saved.set_stream(partition.stream);
    saved.set_partition(partition.index);
    block::SetTally(saved, output.written);
  }
}

stream::Batch Outbox::TakeBatch() {
  stream::Batch batch;
  for (stream::Batch::Append& append : appends_) {
    if (append.records.empty()) continue;
    batch.appends.push_back({.partition = append.partition, .records = std::exchange(append.records, {})});
    append.records.reserve(batch.appends.back().records.size());
  }
  return batch;
}

void Outbox::Clear() {
  blocks_.clear();
  // Spare pages go a few at a time, so that a task that falls idle shrinks.
  pages_.resize(pages_used_ + ((pages_.size() - pages_used_) * 3 / 4));
  for (std::string& page : pages_) page.clear();
  pages_used_ = 0;
  std::ranges::fill(open_pages_, nullptr);
  bytes_ = 0;
}

}  // namespace oncelog::stage
