#include "dedup/filter_budget.h"

#include <set>

#include "dedup/bloom_filter.h"

namespace oncelog::dedup {
namespace {

// What the next fold adds in disk look-ups, for each block that it frees.
double PriceOfFolding(std::uint64_t count, std::uint64_t blocks) {
  const std::uint64_t fewer = BloomFilter::FewerBlocks(count, blocks);
  return (BloomFilter::FalsePositiveRate(count, fewer) - BloomFilter::FalsePositiveRate(count, blocks)) /
         static_cast<double>(blocks - fewer);
}

}  // namespace

std::vector<std::uint64_t> ShareFilterBudget(std::span<const std::uint64_t> counts, std::uint64_t budget_bytes) {
  std::vector<std::uint64_t> blocks;
  std::set<std::pair<double, std::size_t>> runs_by_price;
  std::uint64_t total = 0;
  for (const std::uint64_t count : counts) {
    total += blocks.emplace_back(BloomFilter::FullBlocks(count));
    runs_by_price.emplace(PriceOfFolding(count, blocks.back()), blocks.size() - 1);
  }
  while (total * sizeof(BloomBlock) > budget_bytes && !runs_by_price.empty()) {
    const std::size_t run = runs_by_price.extract(runs_by_price.begin()).value().second;
    const std::uint64_t fewer = BloomFilter::FewerBlocks(counts[run], blocks[run]);
    total -= blocks[run] - fewer;
    blocks[run] = fewer;
    if (fewer > 1) runs_by_price.emplace(PriceOfFolding(counts[run], fewer), run);
  }
  return blocks;
}

}  // namespace oncelog::dedup
