#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"

namespace oncelog::grey {

// Counts by name in bounded memory. At twice `kept` names the least counted go into one sum, so a flood of invented
// names displaces only itself.
template <class Count>
class Busiest {
 public:
  explicit Busiest(std::size_t kept) : kept_(kept) {}

  void Add(std::string_view name, const Count& count) {
    counts_[name] += count;
    if (counts_.size() < 2 * kept_) return;
    const auto ranked = Ranked();
    for (auto item = ranked.begin() + kept_; item != ranked.end(); ++item) {
      unlisted_ += item->second;
      counts_.erase(item->first);
    }
  }
  void AddUnlisted(const Count& count) { unlisted_ += count; }

  // The busiest first.
  std::vector<std::pair<std::string, Count>> Ranked() const {
    std::vector<std::pair<std::string, Count>> ranked(counts_.begin(), counts_.end());
    std::ranges::sort(ranked, [](const auto& left, const auto& right) { return right.second < left.second; });
    return ranked;
  }
  const Count& unlisted() const { return unlisted_; }

 private:
  std::size_t kept_;
  absl::flat_hash_map<std::string, Count> counts_;
  Count unlisted_{};
};

}  // namespace oncelog::grey
