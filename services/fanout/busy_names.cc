#include "fanout/busy_names.h"

#include <algorithm>

namespace oncelog::fanout {
namespace {

constexpr std::size_t kNamesMax = 2'048;

}  // namespace

void BusyNames::Add(std::string_view name, std::uint64_t count) {
  counts_[name] += count;
  if (counts_.size() <= kNamesMax) return;
  // Taking the median from every count frees half of the table at once.
  std::vector<std::uint64_t> counts;
  counts.reserve(counts_.size());
  for (const auto& item : counts_) counts.push_back(item.second);
  const auto median = counts.begin() + (std::ssize(counts) / 2);
  std::ranges::nth_element(counts, median);
  absl::erase_if(counts_, [&](const auto& item) { return item.second <= *median; });
  for (auto& item : counts_) item.second -= *median;
}

std::vector<std::string> BusyNames::Take(std::uint64_t threshold) {
  std::vector<std::string> names;
  for (const auto& [name, count] : counts_) {
    if (count >= threshold) names.push_back(name);
  }
  std::ranges::sort(names, std::greater(), [this](const std::string& name) { return counts_.at(name); });
  counts_.clear();
  return names;
}

}  // namespace oncelog::fanout
