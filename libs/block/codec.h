#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "block/stored.h"

struct ZSTD_CCtx_s;
struct ZSTD_DCtx_s;

namespace oncelog::block {

// On events zstd leaves three fifths of what LZ4 does, and takes twice the time to pack and unpack them.
using Codec = v1::Frame::Codec;

// For one thread.
class Compressor {
 public:
  explicit Compressor(Codec codec);

  // Valid until the next call.
  std::string_view Compress(std::string_view plain);
  Codec codec() const { return codec_; }

 private:
  Codec codec_;
  std::unique_ptr<ZSTD_CCtx_s, std::size_t (*)(ZSTD_CCtx_s*)> zstd_;
  std::string packed_;
};

// For one thread.
class Decompressor {
 public:
  Decompressor();

  // False unless `packed` fills `plain` exactly.
  [[nodiscard]] bool Decompress(Codec codec, std::string_view packed, std::span<char> plain);

 private:
  std::unique_ptr<ZSTD_DCtx_s, std::size_t (*)(ZSTD_DCtx_s*)> zstd_;
};

}  // namespace oncelog::block
