#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"

namespace oncelog::fanout {

// Finds the most frequent names in bounded memory (Misra and Gries). It never overstates a count, so invented
// names cannot earn a stream.
class BusyNames {
 public:
  void Add(std::string_view name, std::uint64_t count);
  // Those seen at least `threshold` times, busiest first. Starts over.
  std::vector<std::string> Take(std::uint64_t threshold);

 private:
  absl::flat_hash_map<std::string, std::uint64_t> counts_;
};

}  // namespace oncelog::fanout
