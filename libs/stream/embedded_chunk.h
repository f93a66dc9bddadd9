// A chunk is the records that one commit put into one partition, as one value. Layout: docs/formats.md.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "stream/log.h"

namespace oncelog::stream::embedded {

constexpr std::uint32_t kChunkFormat = 1;

// An offset is a chunk's number followed by the record's place in it, so that reading needs no index.
constexpr int kPlaceBits = 16;
constexpr Offset OffsetOf(std::int64_t chunk, std::int64_t place = 0) { return Offset{(chunk << kPlaceBits) + place}; }
constexpr std::int64_t ChunkOf(Offset offset) { return std::to_underlying(offset) >> kPlaceBits; }

// Known only when the chunk gets its number.
struct ChunkStamp {
  std::int64_t uptime_us = 0;
  std::uint64_t bytes_before = 0;  // In all earlier chunks of the partition.
};

// Packs as many of `records` as suit one chunk, and moves past them.
std::string PackChunk(std::span<const Record>& records, bool compress);
void StampChunk(std::string& chunk, ChunkStamp stamp);
absl::StatusOr<ChunkStamp> StampOf(std::string_view chunk);
// The result points into `chunk` or, if that is compressed, into `plain`.
absl::StatusOr<std::vector<Record>> UnpackChunk(std::string_view chunk, std::string& plain);

}  // namespace oncelog::stream::embedded
