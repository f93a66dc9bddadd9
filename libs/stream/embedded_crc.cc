// Packaged builds of RocksDB assume no special CPU, and so checksum their write-ahead log in plain C++: a ninth of the
// whole pipeline's time. This definition takes the place of the shared library's. Abseil picks by the CPU at hand.
#include <cstddef>
#include <cstdint>

#include "absl/crc/crc32c.h"

namespace rocksdb::crc32c {

// NOLINTNEXTLINE(misc-use-internal-linkage)
std::uint32_t Extend(std::uint32_t so_far, const char* bytes, std::size_t size) {
  return static_cast<std::uint32_t>(absl::ExtendCrc32c(absl::crc32c_t{so_far}, {bytes, size}));
}

}  // namespace rocksdb::crc32c
