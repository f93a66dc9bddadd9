#include "block/packer.h"
#include "dedup/store.h"
#include "fuzz/targets.h"
#include "stream/embedded_chunk.h"
#include "support/faulty_file_system.h"
#include "wal/disk_log.h"

namespace oncelog::fuzz {
namespace {

const event::Entry kEntry{
    .fingerprint = {.high = 1, .low = 2}, .source = "s", .name = "n", .user = "u", .body = "{\"a\":1}"};

void Need(const absl::Status& status) {
  if (!status.ok()) Die(status.message());
}

std::string EntryBytes() {
  std::string bytes;
  event::AppendEntry(bytes, kEntry);
  return bytes;
}

bool Entry(std::string_view input) {
  event::Entry entry;
  if (!event::TakeEntry(input, entry)) return false;
  std::string again;
  event::AppendEntry(again, entry);
  return true;
}

std::string BlockBytes() {
  v1::Block block;
  block::Packer packer(1, v1::Frame::CODEC_LZ4,
                       [&](int /*lane*/, v1::Frame frame) { *block.add_frames() = std::move(frame); });
  packer.Add(0, kEntry, EntryBytes());
  packer.Flush();
  return block::Serialize(block);
}

bool Block(std::string_view input) {
  thread_local block::Unpacker unpacker;
  v1::Block block;
  if (!block::Parse(input, block).ok()) return false;
  for (const v1::Frame& frame : block.frames()) {
    const auto entries = unpacker.Unpack(frame);
    if (!entries.ok()) return false;
    if (entries->size() != block::TallyOfFrame(frame).count) Die("a frame's entries differ from its header");
  }
  return true;
}

std::string ChunkBytes(bool compress) {
  const std::vector<stream::Record> records(3, {.key = "key", .value = "value value value value"});
  std::span<const stream::Record> left(records);
  return stream::embedded::PackChunk(left, compress);
}

bool Chunk(std::string_view input) {
  std::string plain;
  return stream::embedded::UnpackChunk(input, plain).ok();
}

std::string SegmentBytes() {
  std::string bytes;
  for (int record = 0; record < 3; ++record) {
    AppendFixed(bytes, wal::MakeHeader({.segment = 1, .offset = bytes.size()}, bytes.size(), "payload"));
    bytes += "payload";
  }
  return bytes;
}

// The reader must reach the end, and return only what was written.
bool Segment(std::string_view input) {
  testing::FaultyFileSystem disk;
  Need(disk.MakeFolder("/log"));
  Need(disk.ReplaceDurably("/log/0000000001.0000000000000001.wal1", input));
  const auto log = wal::DiskLog::Open(disk, {.folder = "/log"});
  Need(log.status());
  bool any = false;
  for (wal::Cursor cursor = (*log)->Read({}); !cursor.AtEnd();) {
    const auto payloads = cursor.Next(0us);
    Need(payloads.status());
    for (const std::string_view payload : *payloads) {
      if (payload != "payload") Die("a changed record passed its checksum");
      any = true;
    }
  }
  return any;
}

// The input is XORed over one of a store's files, chosen by its first byte. The store may refuse, but never forget.
bool DedupFiles(std::string_view input) {
  if (input.empty()) return false;
  testing::FaultyFileSystem disk;
  const dedup::StoreOptions options{.folder = "/store", .merge_in_background = false};
  auto store = dedup::Store::Open(disk, options);
  Need(store.status());
  (*store)->Remember({&kEntry.fingerprint, 1});
  (*store)->Date({});
  Need((*store)->Flush(1));
  store->reset();

  const std::vector<std::string> names = *disk.List(options.folder);
  const Path path = options.folder / names[static_cast<unsigned char>(input[0]) % names.size()];
  std::string bytes = *disk.ReadWhole(path);
  bytes.resize(std::max(bytes.size(), input.size() - 1));
  for (std::size_t i = 1; i < input.size(); ++i) bytes[i - 1] = static_cast<char>(bytes[i - 1] ^ input[i]);
  Need(disk.ReplaceDurably(path, bytes));

  store = dedup::Store::Open(disk, options);
  const absl::StatusOr<bool> seen = store.ok() ? (*store)->Contains(kEntry.fingerprint) : store.status();
  if (seen.ok() ? !*seen : !absl::IsDataLoss(seen.status())) Die("damage to the dedup store went unnoticed");
  return seen.ok();
}

}  // namespace

std::vector<Target> StorageTargets() {
  return {
      {"entry", Entry, {EntryBytes()}},
      {"block", Block, {BlockBytes()}},
      {"chunk", Chunk, {ChunkBytes(false), ChunkBytes(true)}},
      {"segment", Segment, {SegmentBytes()}},
      {"dedup_files", DedupFiles, {std::string(64, '\0')}},
  };
}

}  // namespace oncelog::fuzz
