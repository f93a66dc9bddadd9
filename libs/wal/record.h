#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace oncelog::wal {

// A place in a disk log. Segment ids are random, so a restored or wiped disk never reuses a position.
struct Position {
  std::uint64_t segment = 0;
  std::uint64_t offset = 0;

  friend bool operator==(Position, Position) = default;
};

constexpr std::string_view kRecordMagic = "\xF5olg";

struct RecordHeader {
  std::uint32_t magic;
  std::uint32_t payload_bytes;
  std::uint64_t synced_before;  // The segment was durable up to this offset when the record was written.
  std::uint64_t checksum;       // Of the two fields above, the record's position and its payload.
};

struct Record {
  std::string_view payload;
  std::uint64_t synced_before;

  std::size_t size() const { return sizeof(RecordHeader) + payload.size(); }
};

RecordHeader MakeHeader(Position at, std::uint64_t synced_before, std::string_view payload);

// The record at the front of `bytes`, which lie at `at`, if it is whole and intact.
std::optional<Record> ParseRecord(Position at, std::string_view bytes);

// How long the record at the front of `bytes` claims to be.
std::uint64_t ClaimedSize(std::string_view bytes);

}  // namespace oncelog::wal
