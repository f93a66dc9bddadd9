#include "wal/record.h"

#include <array>

#include "base/bytes.h"

namespace oncelog::wal {

RecordHeader MakeHeader(Position at, std::uint64_t synced_before, std::string_view payload) {
  const std::array<std::uint64_t, 4> covered = {at.segment, at.offset, synced_before, payload.size()};
  RecordHeader header{.payload_bytes = static_cast<std::uint32_t>(payload.size()),
                      .synced_before = synced_before,
                      .checksum = StableHash(payload, StableHash(BytesOf(covered)))};
  std::memcpy(&header.magic, kRecordMagic.data(), sizeof header.magic);
  return header;
}

std::optional<Record> ParseRecord(Position at, std::string_view bytes) {
  RecordHeader header{};
  std::string_view payload;
  if (!bytes.starts_with(kRecordMagic) || !TakeFixed(bytes, header) ||
      !TakeBytes(bytes, header.payload_bytes, payload) ||
      MakeHeader(at, header.synced_before, payload).checksum != header.checksum) {
    return std::nullopt;
  }
  return Record{.payload = payload, .synced_before = header.synced_before};
}

std::uint64_t ClaimedSize(std::string_view bytes) {
  RecordHeader header{};
  return sizeof header + (TakeFixed(bytes, header) ? header.payload_bytes : 0);
}

}  // namespace oncelog::wal
