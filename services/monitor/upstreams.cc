#include "monitor/upstreams.h"

#include <algorithm>

namespace oncelog::monitor {

std::uint64_t Upstreams::Count(const v1::Block& block) {
  Writer& writer = writers_[block.writer()];
  if (block.farewell() == v1::Block::FAREWELL_BY_OPERATOR) {
    writer.watermark.reset();
    return 0;
  }
  std::uint64_t missed = 0;
  if (block.count_before() >= writer.count) {
    if (writer.heard || skipped_) missed = block.count_before() - writer.count;
  } else if (writer.heard) {
    missed = block.count_before();  // It left and came back, counting from zero.
  }
  writer.heard = true;
  writer.count = block.count_before();
  for (const v1::Frame& frame : block.frames()) writer.count += block::TallyOfFrame(frame).count;
  if (block.has_watermark()) writer.watermark = FromMicros(block.watermark());
  if (block.farewell() == v1::Block::FAREWELL_CLEAN) writers_.erase(block.writer());
  return missed;
}

// A farewell may lie in what was skipped, and its relay must not hold the watermark for ever.
void Upstreams::NoteSkip() {
  skipped_ = true;
  for (auto& [name, writer] : writers_) writer.watermark.reset();
}

std::optional<WallTime> Upstreams::watermark() const {
  std::optional<WallTime> least;
  for (const auto& [name, writer] : writers_) {
    if (writer.watermark) least = std::min(least.value_or(WallTime::max()), *writer.watermark);
  }
  return least;
}

}  // namespace oncelog::monitor
