#include "flow/frame_cache.h"

namespace oncelog::flow {
namespace {

std::size_t SizeOf(const FrameCache::Opened& opened) {
  return sizeof opened + opened.bytes.size() + (opened.items.size() * sizeof(block::Unpacked));
}

absl::StatusOr<std::shared_ptr<const FrameCache::Opened>> UnpackToKeep(const v1::Frame& frame,
                                                                       block::Unpacker& unpacker) {
  ASSIGN_OR_RETURN(const auto items, unpacker.Unpack(frame));
  auto opened = std::make_shared<FrameCache::Opened>();
  opened->items.assign(items.begin(), items.end());
  opened->bytes.reserve(frame.plain_bytes());
  for (const block::Unpacked& item : items) opened->bytes += item.encoded;
  std::string_view rest = opened->bytes;
  for (block::Unpacked& item : opened->items) {
    item.encoded = rest.substr(0, item.encoded.size());
    if (!event::TakeEntry(rest, item.entry)) Die("an unpacked entry cannot be read again");
  }
  return opened;
}

}  // namespace

absl::StatusOr<std::shared_ptr<const FrameCache::Opened>> FrameCache::Open(const v1::Frame& frame,
                                                                           block::Unpacker& unpacker) {
  const Key key(frame.digest(), StableHash(frame.groups()));
  if (auto found = recent_.Find(key)) return found;
  ASSIGN_OR_RETURN(std::shared_ptr<const Opened> opened, UnpackToKeep(frame, unpacker));
  recent_.Put(key, opened, SizeOf(*opened));
  return opened;
}

}  // namespace oncelog::flow
