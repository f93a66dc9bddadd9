#include "console/window.h"

#include <algorithm>
#include <array>
#include <optional>
#include <vector>

#include "block/stored.h"
#include "record/reader.h"
#include "stream/scan.h"
#include "topology/topology.h"

namespace oncelog::console {
namespace {

constexpr auto kEventStreams =
    std::to_array<std::string_view>({"ingest", "pool.", "event.", "keyed.", "staged.", "queue."});

using Unsettled = std::map<stream::Partition, stream::Bounds>;

absl::StatusOr<Unsettled> EventPartitions(stream::Log& log, const config::Config& config) {
  Unsettled partitions;
  for (const stream::Spec& spec : topology::AllStreams(config)) {
    if (std::ranges::none_of(kEventStreams, [&spec](auto start) { return spec.name.starts_with(start); })) continue;
    for (stream::Partition partition{.stream = spec.name}; partition.index < spec.partitions; ++partition.index) {
      const auto bounds = log.GetBounds(partition);
      if (absl::IsNotFound(bounds.status())) break;  // Its flow has never run.
      ASSIGN_OR_RETURN(partitions[partition], bounds);
    }
  }
  return partitions;
}

// The far future for a record that cannot be read.
WallTime TimeOf(const stream::Partition& partition, std::string_view value) {
  if (partition.stream.starts_with(topology::Queue(""))) {
    record::Reader reader;
    return ParseRfc3339(record::Find(reader.Members(value), "receivedAt").text).value_or(WallTime::max());
  }
  v1::Block block;
  return block::Parse(value, block).ok() ? FromMicros(block.written_at()) : WallTime::max();
}

// Of the first record at each position, if there is one. They share a reader, which is dear on Kafka.
absl::StatusOr<std::vector<std::optional<WallTime>>> FirstTimes(stream::Log& log,
                                                                const std::vector<stream::Position>& probes) {
  std::vector<std::optional<WallTime>> times(probes.size());
  std::size_t missing = probes.size();
  const absl::Status status = stream::Follower(log, probes).CatchUp([&](const stream::Message& message) {
    if (times[message.input]) return absl::OkStatus();
    times[message.input] = TimeOf(probes[message.input].partition, message.record.value);
    return --missing > 0 ? absl::OkStatus() : absl::CancelledError("every probe has its record");
  });
  if (missing > 0) RETURN_IF_ERROR(status);
  return times;
}

}  // namespace

absl::StatusOr<Starts> FindStarts(stream::Log& log, const config::Config& config, WallTime since) {
  ASSIGN_OR_RETURN(Unsettled unsettled, EventPartitions(log, config));
  Starts starts;
  for (std::int64_t stride = 256; !unsettled.empty(); stride *= 4) {
    const auto probe_of = [stride](stream::Bounds of) { return stream::Offset{std::to_underlying(of.end) - stride}; };
    std::erase_if(unsettled, [&](const auto& item) { return probe_of(item.second) <= item.second.oldest; });
    std::vector<stream::Position> probes;
    for (const auto& [partition, bounds] : unsettled) probes.push_back({partition, probe_of(bounds)});
    ASSIGN_OR_RETURN(const auto times, FirstTimes(log, probes));
    for (std::size_t i = 0; i < probes.size(); ++i) {
      if (times[i].value_or(since) >= since) continue;
      starts[probes[i].partition] = probes[i].next;
      unsettled.erase(probes[i].partition);
    }
  }
  return starts;
}

}  // namespace oncelog::console
