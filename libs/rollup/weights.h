// Two repeated fields as one small map: keys in order, and a weight for each.
#pragma once

#include <algorithm>
#include <cstdint>

namespace oncelog::rollup {

// Moves the element at `from` forward to `to`.
void MoveForward(auto& elements, int from, int to) {
  std::rotate(elements.begin() + to, elements.begin() + from, elements.begin() + from + 1);
}

// Adds the key, with no weight, if it is missing.
std::uint64_t& WeightOf(auto& keys, auto& weights, auto key) {
  const auto place = static_cast<int>(std::ranges::lower_bound(keys, key) - keys.begin());
  if (const int size = keys.size(); place == size || keys[place] != key) {
    keys.Add(key);
    weights.Add(0);
    MoveForward(keys, size, place);
    MoveForward(weights, size, place);
  }
  return weights[place];
}

}  // namespace oncelog::rollup
