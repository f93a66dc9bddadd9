#include "stream/embedded_expiry.h"

#include <algorithm>
#include <optional>

#include "stream/embedded_chunk.h"

namespace oncelog::stream::embedded {
namespace {

struct Candidate {
  std::shared_ptr<PartitionState> partition;
  Extent extent;
  std::int64_t first_unread;
};

std::vector<Candidate> ListCandidates(State& state) {
  const std::scoped_lock lock(state.write_mutex);
  std::map<Partition, std::int64_t> first_unread;
  for (const auto& [writer, positions] : state.unread) {
    if (!state.options.is_configured(writer)) continue;
    for (const auto& [partition, next] : positions) {
      std::int64_t& first = first_unread.try_emplace(partition, ChunkOf(next)).first->second;
      first = std::min(first, ChunkOf(next));
    }
  }
  std::vector<Candidate> candidates;
  for (const auto& [name, partition] : state.partitions) {
    if (partition->spec.keep != Keep::kForRetention) continue;
    candidates.push_back({.partition = partition,
                          .extent = partition->extent,
                          .first_unread = first_unread.try_emplace(name, partition->extent.end).first->second});
  }
  return candidates;
}

// A damaged chunk goes by the stamp of the next, which is no older. Empty if all up to `end` are damaged.
absl::StatusOr<std::optional<ChunkStamp>> StampFrom(State& state, const PartitionState& partition, std::int64_t number,
                                                    std::int64_t end) {
  for (; number < end; ++number) {
    const absl::StatusOr<Bytes> chunk = GetChunk(*state.store, partition, number);
    const absl::StatusOr<ChunkStamp> stamp = chunk.ok() ? StampOf(**chunk) : chunk.status();
    if (!absl::IsDataLoss(stamp.status())) return stamp;
  }
  return std::nullopt;
}

// Chunks that may go all come before those that may not, so a binary search finds the border.
absl::StatusOr<std::int64_t> FirstToKeep(State& state, const Candidate& candidate) {
  std::int64_t low = candidate.extent.oldest;
  std::int64_t high = candidate.extent.end;
  const auto may_go = [&](std::int64_t number, const ChunkStamp& stamp) {
    const bool old = state.Uptime() - Duration(stamp.uptime_us) > state.options.retention;
    const bool past_cap = candidate.extent.bytes_written - stamp.bytes_before > state.options.unread_cap_bytes;
    return old && (number < candidate.first_unread || past_cap);
  };
  // The oldest is tried first: most of the time even that one stays.
  for (std::int64_t probe = low; low < high; probe = low + ((high - low) / 2)) {
    ASSIGN_OR_RETURN(const std::optional<ChunkStamp> stamp, StampFrom(state, *candidate.partition, probe, high));
    if (stamp && may_go(probe, *stamp)) {
      low = probe + 1;
    } else {
      high = probe;
    }
  }
  return low;
}

// Returns what it has changed. Commits wait meanwhile, so it takes only so many chunks of each partition.
absl::StatusOr<std::vector<Change>> TrimSome(State& state, const std::vector<Cut>& cuts) {
  constexpr std::int64_t kChunksAtOnce = 50'000;
  const std::scoped_lock turn(state.write_mutex);
  std::vector<Change> changes;
  std::map<PartitionState*, Extent> extents;
  for (const auto& [partition, first_to_keep] : cuts) {
    Extent extent = partition->extent;
    const std::int64_t number = std::min({first_to_keep, extent.end, extent.oldest + kChunksAtOnce});
    if (partition->removed || number <= extent.oldest) continue;
    changes.push_back(DeleteChunks(*partition, std::exchange(extent.oldest, number), number));
    changes.push_back(PutExtent(partition->partition, extents[partition.get()] = extent));
  }
  if (!changes.empty()) RETURN_IF_ERROR(state.Write(changes));
  const std::scoped_lock lock(state.mutex);
  for (const auto& [partition, extent] : extents) partition->extent = extent;
  return changes;
}

}  // namespace

absl::Status TrimChunks(State& state, const std::vector<Cut>& cuts) {
  for (;;) {
    ASSIGN_OR_RETURN(const std::vector<Change> changes, TrimSome(state, cuts));
    if (changes.empty()) return absl::OkStatus();
    RETURN_IF_ERROR(state.store->Reclaim(changes));
  }
}

// All at once, so that most data files fall free whole.
absl::Status ExpireChunks(State& state) {
  std::vector<Cut> cuts;
  absl::Status status;
  for (const Candidate& candidate : ListCandidates(state)) {
    const absl::StatusOr<std::int64_t> first = FirstToKeep(state, candidate);
    status.Update(first.status());
    if (first.ok()) cuts.push_back({.partition = candidate.partition, .first_to_keep = *first});
  }
  status.Update(TrimChunks(state, cuts));
  return status;
}

}  // namespace oncelog::stream::embedded
