#pragma once

#include <cstdint>
#include <deque>
#include <mutex>
#include <string>

#include "absl/container/flat_hash_map.h"

namespace oncelog::front {

// Whose the unshipped bytes of the disk log are. The log ships in order, so they are the latest that were added.
// What was there before the process started belongs to nobody. Thread-safe.
class Backlog {
 public:
  explicit Backlog(std::uint64_t cap_bytes) : cap_bytes_(cap_bytes) {}

  void Add(const std::string& source, std::uint64_t bytes);
  // Too high by at most a 256th of the cap and one request.
  std::uint64_t HeldBy(const std::string& source, std::uint64_t unshipped_bytes);

 private:
  struct Tally {
    std::uint64_t total = 0;
    absl::flat_hash_map<std::string, std::uint64_t> by_source;
  };

  void KeepLatest(std::uint64_t bytes);

  const std::uint64_t cap_bytes_;
  std::mutex mutex_;
  std::deque<Tally> slices_;
  Tally sum_;
};

}  // namespace oncelog::front
