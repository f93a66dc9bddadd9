#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace oncelog::dedup {

// Shares `budget_bytes` among the Bloom filters of runs with these key counts, so that few look-ups go to disk.
// Returns each filter's size in blocks: the full size if all fit, and never less than one.
std::vector<std::uint64_t> ShareFilterBudget(std::span<const std::uint64_t> counts, std::uint64_t budget_bytes);

}  // namespace oncelog::dedup
