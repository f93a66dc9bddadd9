// A program of its own, so that no earlier test has loaded the module.
#include <thread>

#include "csv/splitter.h"
#include "support/checks.h"

namespace oncelog {
namespace {

TEST_CASE("a module outlives the thread that first used it") {
  for (int life = 0; life < 20; ++life) {
    std::vector<std::string> cells;
    std::jthread([&] { csv::Split("a,b", ',', cells); }).join();
    REQUIRE(cells == std::vector<std::string>{"a", "b"});
  }
}

}  // namespace
}  // namespace oncelog
