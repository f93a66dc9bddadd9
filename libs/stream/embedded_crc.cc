// Packaged builds of RocksDB assume no special CPU, and so checksum their write-ahead log in plain C++: a ninth of the
// whole pipeline's time. This definition takes the place of the shared library's. The crc32c library picks by the CPU
// at hand.
#include <crc32c/crc32c.h>

#include <cstddef>
#include <cstdint>

namespace rocksdb::crc32c {

// NOLINTNEXTLINE(misc-use-internal-linkage)
std::uint32_t Extend(std::uint32_t so_far, const char* bytes, std::size_t size) {
  return ::crc32c::Extend(so_far, reinterpret_cast<const std::uint8_t*>(bytes), size);
}

}  // namespace rocksdb::crc32c
