#include "base/lz4.h"

#include <lz4.h>

#include <utility>

namespace oncelog {

void AppendLz4(std::string& out, std::string_view plain) {
  constexpr int kAcceleration = 6;  // A quarter faster than the default on events, and a twentieth larger.
  const int size = static_cast<int>(plain.size());
  const int room = LZ4_compressBound(size);
  out.resize_and_overwrite(out.size() + room, [&, start = out.size()](char* bytes, std::size_t) {
    return start + LZ4_compress_fast(plain.data(), bytes + start, size, room, kAcceleration);
  });
}

bool ExpandLz4(std::string_view packed, std::span<char> plain) {
  return std::cmp_equal(plain.size(), LZ4_decompress_safe(packed.data(), plain.data(), static_cast<int>(packed.size()),
                                                          static_cast<int>(plain.size())));
}

}  // namespace oncelog
