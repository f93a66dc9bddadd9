// Randomness from the operating system. Thread-safe.
#pragma once

#include <cstdint>
#include <random>
#include <string>

namespace oncelog::sdk {

inline std::uint64_t RandomNumber() {
  std::random_device device("/dev/urandom");
  return std::uniform_int_distribution<std::uint64_t>()(device);
}

// 128 bits, as 32 hex digits.
inline std::string RandomId() {
  std::string id;
  for (std::uint64_t bits : {RandomNumber(), RandomNumber()}) {
    for (int digit = 0; digit < 16; ++digit, bits >>= 4) id += "0123456789abcdef"[bits & 15];
  }
  return id;
}

}  // namespace oncelog::sdk
