#pragma once

#include <atomic>
#include <deque>
#include <memory>
#include <mutex>

#include "absl/container/flat_hash_map.h"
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

  void KeepAtMost(std::size_t bytes) { bytes_max_ = bytes; }
  bool is_on() const { return bytes_max_ > 0; }
  // No group of `frame` may be masked yet.
  absl::StatusOr<std::shared_ptr<const Opened>> Open(const v1::Frame& frame, block::Unpacker& unpacker);

 private:
  using Key = std::pair<std::uint64_t, std::uint64_t>;  // The payload's hash, and the header's sum of fingerprints.

  std::atomic<std::size_t> bytes_max_ = 0;
  std::mutex mutex_;
  absl::flat_hash_map<Key, std::shared_ptr<const Opened>> by_key_;
  std::deque<Key> oldest_first_;
  std::size_t bytes_ = 0;
};

}  // namespace oncelog::flow
