// Randomness from the operating system. Thread-safe.
#pragma once

#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <system_error>

namespace oncelog::sdk {

// Opens no file, so it works in an app that has run out of descriptors.
inline std::uint64_t RandomNumber() {
  std::uint64_t number = 0;
#if defined(__APPLE__) || defined(__ANDROID__)
  arc4random_buf(&number, sizeof number);
#else
  if (getentropy(&number, sizeof number) != 0) throw std::system_error(errno, std::generic_category(), "getentropy");
#endif
  return number;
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
