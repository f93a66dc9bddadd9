#include "console/rewinder.h"

#include <algorithm>
#include <utility>

#include "stream/scan.h"
#include "topology/topology.h"

namespace oncelog::console {
namespace {

constexpr std::size_t kStretchBytesMax = 32 * kMiB;
constexpr std::int64_t kStrideFactor = 8;

}  // namespace

Placed Placed::Of(int partition, const stream::Message& message) {
  Placed placed{.partition = partition, .offset = message.offset, .bytes = message.record.value.size()};
  if (!block::Parse(message.record.value, placed.block).ok()) placed.block.Clear();
  return placed;
}

absl::StatusOr<std::vector<Placed>> ReadStretch(stream::Log& log, int partition, stream::Offset from,
                                                stream::Offset until) {
  std::vector<Placed> blocks;
  std::size_t bytes = 0;
  bool passed = false;
  const stream::Position start{.partition = {.stream = topology::kIngest, .index = partition}, .next = from};
  const absl::Status status = stream::Scan(log, start, [&](const stream::Message& message) {
    passed = message.offset >= until;
    bytes += message.record.value.size();
    if (passed || bytes > kStretchBytesMax) return absl::ResourceExhaustedError("the stretch is too long");
    blocks.push_back(Placed::Of(partition, message));
    return absl::OkStatus();
  });
  if (!passed) RETURN_IF_ERROR(status);
  return blocks;
}

Rewinder::Rewinder(stream::Log& log, const std::vector<stream::Offset>& ends) : log_(log) {
  for (const stream::Offset end : ends) partitions_.push_back({.start = end});
}

std::optional<WallTime> Rewinder::since() const { return std::ranges::max(partitions_, {}, &Progress::since).since; }

absl::StatusOr<std::vector<Placed>> Rewinder::Step() {
  const auto next = std::ranges::max_element(partitions_, {}, &Progress::since);
  const auto partition = static_cast<int>(next - partitions_.begin());
  ASSIGN_OR_RETURN(const stream::Bounds bounds, log_.GetBounds({.stream = topology::kIngest, .index = partition}));
  const stream::Offset from = std::max(bounds.oldest, stream::Offset{std::to_underlying(next->start) - next->stride});
  auto stretch = ReadStretch(log_, partition, from, next->start);
  if (absl::IsResourceExhausted(stretch.status())) {
    next->stride = std::max<std::int64_t>(1, next->stride / kStrideFactor);
    return std::vector<Placed>();
  }
  if (absl::IsDataLoss(stretch.status())) stretch.emplace();  // Old damage must not hide what arrives now.
  RETURN_IF_ERROR(stretch.status());

  std::size_t bytes = 0;
  for (const Placed& placed : *stretch) {
    bytes += placed.bytes;
    if (placed.block.written_at() > 0) next->since = std::min(*next->since, FromMicros(placed.block.written_at()));
  }
  if (bytes < kStretchBytesMax / (2 * kStrideFactor)) next->stride *= kStrideFactor;
  if (from == bounds.oldest) next->since.reset();
  next->start = from;
  return stretch;
}

}  // namespace oncelog::console
