#include <random>

#include "fuzz/targets.h"
#include "support/checks.h"

namespace oncelog::fuzz {
namespace {

TEST_CASE("each fuzz target takes its seeds, and keeps its rule when bytes of them change") {
  std::mt19937 random(1);
  for (const Target& target : AllTargets()) {
    for (const std::string& seed : target.seeds) {
      CAPTURE(target.name, seed);
      CHECK(target.run(seed));
      for (int round = 0; round < 300; ++round) {
        std::string changed = seed;
        changed[random() % seed.size()] = round % 2 == 0 ? seed[random() % seed.size()] : static_cast<char>(random());
        target.run(changed);
      }
    }
  }
}

}  // namespace
}  // namespace oncelog::fuzz
