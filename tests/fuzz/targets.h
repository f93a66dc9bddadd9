// One fuzz target for each parser that oncelog has of its own. A target dies on a result that breaks its rule.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace oncelog::fuzz {

struct Target {
  std::string_view name;
  // Returns whether the parser took the input.
  bool (*run)(std::string_view input);
  std::vector<std::string> seeds;  // Inputs that it takes.
};

// Of what clients and operators send.
std::vector<Target> InputTargets();
// Of what oncelog has stored.
std::vector<Target> StorageTargets();

inline std::vector<Target> AllTargets() {
  std::vector<Target> all = InputTargets();
  for (Target& target : StorageTargets()) all.push_back(std::move(target));
  return all;
}

}  // namespace oncelog::fuzz
