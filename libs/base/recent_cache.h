#pragma once

#include <atomic>
#include <deque>
#include <memory>
#include <mutex>

#include "absl/container/flat_hash_map.h"

namespace oncelog {

// Keeps the values that were put last, up to a number of bytes. Thread-safe.
template <class Key, class Value>
class RecentCache {
 public:
  explicit RecentCache(std::size_t bytes_max) : bytes_max_(bytes_max) {}

  std::size_t bytes_max() const { return bytes_max_; }
  // Takes effect at the next Put.
  void KeepAtMost(std::size_t bytes) { bytes_max_ = bytes; }

  // Null if it is not kept.
  std::shared_ptr<const Value> Find(const Key& key) const {
    const std::scoped_lock lock(mutex_);
    const auto found = values_.find(key);
    return found == values_.end() ? nullptr : found->second;
  }

  // A key that is there keeps its value.
  void Put(const Key& key, const std::shared_ptr<const Value>& value, std::size_t bytes) {
    const std::scoped_lock lock(mutex_);
    if (values_.try_emplace(key, value).second) {
      oldest_first_.push_back({.key = key, .bytes = bytes});
      bytes_ += bytes;
    }
    for (; bytes_ > bytes_max_; oldest_first_.pop_front()) {
      bytes_ -= oldest_first_.front().bytes;
      values_.erase(oldest_first_.front().key);
    }
  }

 private:
  struct Kept {
    Key key;
    std::size_t bytes;
  };

  std::atomic<std::size_t> bytes_max_;
  mutable std::mutex mutex_;
  absl::flat_hash_map<Key, std::shared_ptr<const Value>> values_;
  std::deque<Kept> oldest_first_;
  std::size_t bytes_ = 0;
};

}  // namespace oncelog
