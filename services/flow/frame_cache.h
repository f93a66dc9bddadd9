#pragma once

#include <memory>

#include "base/recent_cache.h"
#include "block/frame.h"

namespace oncelog::flow {

// Lets many narrow flows in one process unpack a frame once between them. Nobody waits for anybody: a flow that is
// far behind just unpacks for itself. Thread-safe.
class FrameCache {
 public:
  struct Opened {
    std::string bytes;
    std::vector<block::Unpacked> items;  // All of them. They point into `bytes`.
  };

  void KeepAtMost(std::size_t bytes) { recent_.KeepAtMost(bytes); }
  bool is_on() const { return recent_.bytes_max() > 0; }
  // No group of `frame` may be masked yet.
  absl::StatusOr<std::shared_ptr<const Opened>> Open(const v1::Frame& frame, block::Unpacker& unpacker);

 private:
  using Key = std::pair<std::uint64_t, std::uint64_t>;  // The hashes of the payload and of the groups.

  RecentCache<Key, Opened> recent_{0};
};

}  // namespace oncelog::flow
