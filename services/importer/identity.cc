#include "importer/identity.h"

#include <xxhash.h>

#include <array>

#include "base/bytes.h"

namespace oncelog::importer {
namespace {

event::Fingerprint Hash128(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return {.high = hash.high64, .low = hash.low64};
}

}  // namespace

Position Position::Start(std::string_view origin) { return {.chain = Hash128(origin)}; }

Position Position::After(std::string_view content) const {
  return {.records = records + 1, .chain = Hash128(BytesOf(std::array{chain, Hash128(content)}))};
}

event::Fingerprint IdOf(const Position& position, std::uint64_t copy) {
  return copy == 0 ? position.chain : Hash128(BytesOf(std::array{position.chain.high, position.chain.low, copy}));
}

}  // namespace oncelog::importer
