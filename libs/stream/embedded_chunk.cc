#include "stream/embedded_chunk.h"

#include <lz4.h>

namespace oncelog::stream::embedded {
namespace {

constexpr std::size_t kChunkBytes = 512 * kKiB;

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

std::string Compress(const Header& header, std::string_view plain) {
  std::string chunk(BytesOf(header));
  const int size = static_cast<int>(plain.size());
  chunk.resize_and_overwrite(sizeof header + LZ4_compressBound(size), [&](char* bytes, std::size_t) {
    return sizeof header + LZ4_compress_default(plain.data(), bytes + sizeof header, size, LZ4_compressBound(size));
  });
  return chunk;
}

}  // namespace

std::string PackChunk(std::span<const Record>& records, bool compress) {
  std::size_t count = 0;
  std::size_t bytes = 0;
  for (; count < records.size() && bytes < kChunkBytes && count + 1 < (1U << kPlaceBits); ++count) {
    bytes += sizeof(Lengths) + records[count].key.size() + records[count].value.size();
  }
  const Header header{.plain_bytes = static_cast<std::uint32_t>(bytes), .compressed = compress ? 1U : 0U};
  std::string chunk;
  chunk.reserve(sizeof header + bytes);
  AppendFixed(chunk, header);
  for (const Record& record : records.first(count)) {
    AppendFixed(chunk, Lengths{.key = static_cast<std::uint32_t>(record.key.size()),
                               .value = static_cast<std::uint32_t>(record.value.size())});
    chunk.append(record.key).append(record.value);
  }
  records = records.subspan(count);
  if (compress) return Compress(header, std::string_view(chunk).substr(sizeof header));
  return chunk;
}

void StampChunk(std::string& chunk, ChunkStamp stamp) { chunk.replace(0, sizeof stamp, BytesOf(stamp)); }

absl::StatusOr<ChunkStamp> StampOf(std::string_view chunk) {
  ChunkStamp stamp;
  if (!TakeFixed(chunk, stamp)) return Damaged();
  return stamp;
}

absl::StatusOr<std::vector<Record>> UnpackChunk(std::string& chunk) {
  std::string_view rest = chunk;
  Header header;
  if (!TakeFixed(rest, header) || header.plain_bytes > 2 * kRecordBytesMax) return Damaged();
  if (header.compressed != 0) {
    std::string plain;
    plain.resize_and_overwrite(header.plain_bytes, [&](char* bytes, std::size_t) {
      return std::max(0, LZ4_decompress_safe(rest.data(), bytes, static_cast<int>(rest.size()),
                                             static_cast<int>(header.plain_bytes)));
    });
    chunk = std::move(plain);
    rest = chunk;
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
