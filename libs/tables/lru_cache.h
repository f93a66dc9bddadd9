#pragma once

#include <list>
#include <string>
#include <string_view>

#include "absl/container/flat_hash_map.h"

namespace oncelog::tables {

// Keeps the most recently used values within a budget of bytes. For one thread.
template <class Value>
class LruCache {
 public:
  explicit LruCache(std::size_t bytes_max) : bytes_max_(bytes_max) {}
  LruCache(LruCache&&) noexcept = default;

  // Null if absent. Valid until the next Put.
  Value* Find(std::string_view key) {
    const auto found = places_.find(key);
    if (found == places_.end()) return nullptr;
    slots_.splice(slots_.begin(), slots_, found->second);
    return &found->second->value;
  }

  // `heap_bytes` is what `value` holds beyond its own size. The newest value stays, even if it is over the budget.
  Value& Put(std::string_view key, Value value, std::size_t heap_bytes = 0) {
    if (const auto old = places_.find(key); old != places_.end()) Evict(old->second);
    const std::size_t bytes = sizeof(Slot) + kIndexBytes + key.size() + heap_bytes;
    while (!slots_.empty() && bytes_ + bytes > bytes_max_) Evict(std::prev(slots_.end()));
    slots_.push_front({std::string(key), std::move(value), bytes});
    places_.emplace(slots_.front().key, slots_.begin());
    bytes_ += bytes;
    return slots_.front().value;
  }

 private:
  struct Slot {
    std::string key;
    Value value;
    std::size_t bytes;
  };
  using Place = std::list<Slot>::iterator;

  // About what the list, the map and the allocator add to a slot.
  static constexpr std::size_t kIndexBytes = 96;

  void Evict(Place place) {
    bytes_ -= place->bytes;
    places_.erase(place->key);
    slots_.erase(place);
  }

  std::size_t bytes_max_;
  std::size_t bytes_ = 0;
  std::list<Slot> slots_;  // The most recently used first.
  absl::flat_hash_map<std::string_view, Place> places_;
};

}  // namespace oncelog::tables
