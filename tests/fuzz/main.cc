// `fuzzer FOLDER` writes each target's seeds to FOLDER/<target>/. With ONCELOG_FUZZ=<target> it is that libFuzzer.
#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "base/status.h"
#include "fuzz/targets.h"

extern "C" int LLVMFuzzerRunDriver(int* argc, char*** argv, int (*run)(const std::uint8_t* data, std::size_t size));

int main(int argc, char** argv) {
  static const std::vector<oncelog::fuzz::Target> targets = oncelog::fuzz::AllTargets();
  if (const char* name = std::getenv("ONCELOG_FUZZ")) {
    static const auto target = std::ranges::find(targets, name, &oncelog::fuzz::Target::name);
    if (target == targets.end()) oncelog::Die("there is no such target");
    return LLVMFuzzerRunDriver(&argc, &argv, [](const std::uint8_t* data, std::size_t size) {
      target->run({reinterpret_cast<const char*>(data), size});
      return 0;
    });
  }
  if (argc != 2) return EXIT_FAILURE;
  for (const auto& target : targets) {
    const auto folder = std::filesystem::path(argv[1]) / target.name;
    std::filesystem::create_directories(folder);
    for (int number = 0; const std::string& seed : target.seeds)
      std::ofstream(folder / std::to_string(number++)) << seed;
  }
  return EXIT_SUCCESS;
}
