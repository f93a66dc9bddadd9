#include "front/gzip.h"

#include <libdeflate.h>

#include <algorithm>
#include <memory>

#include "absl/strings/str_cat.h"
#include "base/bytes.h"

namespace oncelog::front {
namespace {

// The size that the last member claims for itself, which is nearly always that of the whole.
std::size_t ClaimedSize(std::string_view compressed) {
  std::uint32_t size = 0;
  compressed.remove_prefix(compressed.size() - std::min(compressed.size(), sizeof size));
  return TakeFixed(compressed, size) ? size : 0;
}

// Moves the first member of `compressed` to the end of `plain`, which may grow to `room` bytes.
libdeflate_result TakeMember(std::string_view& compressed, std::string& plain, std::size_t room) {
  thread_local const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> decompressor(
      libdeflate_alloc_decompressor(), &libdeflate_free_decompressor);
  libdeflate_result result{};
  const std::size_t before = plain.size();
  plain.resize_and_overwrite(room, [&](char* data, std::size_t) {
    std::size_t read = 0;
    std::size_t written = 0;
    result = libdeflate_gzip_decompress_ex(decompressor.get(), compressed.data(), compressed.size(), data + before,
                                           room - before, &read, &written);
    if (result != LIBDEFLATE_SUCCESS) return before;
    compressed.remove_prefix(read);
    return before + written;
  });
  return result;
}

}  // namespace

absl::StatusOr<std::string> Gunzip(std::string_view compressed, std::size_t bytes_max) {
  std::string plain;
  std::size_t room = std::min(std::max(ClaimedSize(compressed), kKiB), bytes_max);
  while (!compressed.empty()) {
    const libdeflate_result result = TakeMember(compressed, plain, room);
    if (result == LIBDEFLATE_SUCCESS) continue;
    if (result != LIBDEFLATE_INSUFFICIENT_SPACE) return absl::InvalidArgumentError("The body is not valid gzip.");
    if (room == bytes_max) {
      return absl::OutOfRangeError(absl::StrCat("Decompressed, the body is larger than ", bytes_max, " bytes."));
    }
    room = std::min(2 * room, bytes_max);
  }
  return plain;
}

std::string Gzipped(std::string_view plain) {
  const std::unique_ptr<libdeflate_compressor, decltype(&libdeflate_free_compressor)> compressor(
      libdeflate_alloc_compressor(9), &libdeflate_free_compressor);
  std::string packed(libdeflate_gzip_compress_bound(compressor.get(), plain.size()), '\0');
  packed.resize(libdeflate_gzip_compress(compressor.get(), plain.data(), plain.size(), packed.data(), packed.size()));
  return packed;
}

}  // namespace oncelog::front
