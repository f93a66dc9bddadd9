#include "stream/embedded_chunk.h"

#include "base/lz4.h"

namespace oncelog::stream::embedded {
namespace {

constexpr std::size_t kChunkBytes = 256 * kKiB;

struct Header {
  ChunkStamp stamp;
  std::uint32_t plain_bytes = 0;
  std::uint32_t compressed = 0;
};

struct Lengths {
  std::uint32_t key;
  std::uint32_t value;
};

absl::Status Damaged() { return absl::DataLossError("embedded log: a chunk is damaged"); }

}  // namespace

std::string PackChunk(std::span<const Record>& records, bool compress) {
  std::size_t count = 0;
  std::size_t bytes = 0;
  for (; count < records.size() && bytes < kChunkBytes && count + 1 < (1U << kPlaceBits); ++count) {
    bytes += sizeof(Lengths) + records[count].key.size() + records[count].value.size();
  }
  const Header header{.plain_bytes = static_cast<std::uint32_t>(bytes), .compressed = compress ? 1U : 0U};
  std::string chunk(BytesOf(header));
  std::string scratch;
  std::string& plain = compress ? scratch : chunk;
  plain.reserve(plain.size() + bytes);
  for (const Record& record : records.first(count)) {
    AppendFixed(plain, Lengths{.key = static_cast<std::uint32_t>(record.key.size()),
                               .value = static_cast<std::uint32_t>(record.value.size())});
    plain.append(record.key).append(record.value);
  }
  records = records.subspan(count);
  if (compress) {
    AppendLz4(chunk, plain);
    chunk.shrink_to_fit();
  }
  return chunk;
}

void StampChunk(std::string& chunk, ChunkStamp stamp) { chunk.replace(0, sizeof stamp, BytesOf(stamp)); }

absl::StatusOr<ChunkStamp> StampOf(std::string_view chunk) {
  ChunkStamp stamp;
  if (!TakeFixed(chunk, stamp)) return Damaged();
  return stamp;
}

absl::StatusOr<std::vector<Record>> UnpackChunk(std::string_view chunk, std::string& plain) {
  std::string_view rest = chunk;
  Header header;
  if (!TakeFixed(rest, header) || header.plain_bytes > 2 * kRecordBytesMax) return Damaged();
  if (header.compressed != 0) {
    plain.clear();
    plain.resize_and_overwrite(header.plain_bytes, [&](char* bytes, std::size_t) {
      return ExpandLz4(rest, {bytes, header.plain_bytes}) ? header.plain_bytes : 0;
    });
    rest = plain;
  }
  if (rest.size() != header.plain_bytes) return Damaged();
  std::vector<Record> records;
  for (Lengths lengths{}; !rest.empty();) {
    Record& record = records.emplace_back();
    if (!TakeFixed(rest, lengths) || !TakeBytes(rest, lengths.key, record.key) ||
        !TakeBytes(rest, lengths.value, record.value)) {
      return Damaged();
    }
  }
  return records;
}

}  // namespace oncelog::stream::embedded
