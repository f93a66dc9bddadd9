// Fixed-width little-endian values in byte strings, and the hashes that stored formats rely on.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>

namespace oncelog {

static_assert(std::endian::native == std::endian::little, "stored formats are little-endian");

constexpr std::size_t kKiB = 1024;
constexpr std::size_t kMiB = 1024 * kKiB;
constexpr std::size_t kGiB = 1024 * kMiB;

template <class T>
  requires std::has_unique_object_representations_v<T>
std::string_view BytesOf(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

template <class T>
void AppendFixed(std::string& out, const T& value) {
  out += BytesOf(value);
}

// Reads `value` from the front of `bytes` and moves past it. False if too few bytes are left.
template <class T>
  requires std::is_trivially_copyable_v<T>
[[nodiscard]] bool TakeFixed(std::string_view& bytes, T& value) {
  if (bytes.size() < sizeof value) return false;
  std::memcpy(&value, bytes.data(), sizeof value);
  bytes.remove_prefix(sizeof value);
  return true;
}

[[nodiscard]] inline bool TakeBytes(std::string_view& bytes, std::size_t count, std::string_view& taken) {
  if (bytes.size() < count) return false;
  taken = bytes.substr(0, count);
  bytes.remove_prefix(count);
  return true;
}

// XXH3: the same on every machine and in every release.
std::uint64_t StableHash(std::string_view bytes, std::uint64_t seed = 0);

// From the system's entropy; never zero.
std::uint64_t RandomId();

}  // namespace oncelog
