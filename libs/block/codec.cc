#include "block/codec.h"

#include <zstd.h>

#include "base/lz4.h"

namespace oncelog::block {

Compressor::Compressor(Codec codec) : codec_(codec), zstd_(nullptr, ZSTD_freeCCtx) {
  if (codec != v1::Frame::CODEC_ZSTD) return;
  zstd_.reset(ZSTD_createCCtx());
  // The last two leave events as small, in a tenth less time.
  ZSTD_CCtx_setParameter(zstd_.get(), ZSTD_c_compressionLevel, 1);
  ZSTD_CCtx_setParameter(zstd_.get(), ZSTD_c_minMatch, 7);
  ZSTD_CCtx_setParameter(zstd_.get(), ZSTD_c_hashLog, 12);
}

std::string_view Compressor::Compress(std::string_view plain) {
  packed_.clear();
  if (codec_ == v1::Frame::CODEC_LZ4) {
    AppendLz4(packed_, plain);
    return packed_;
  }
  packed_.resize_and_overwrite(ZSTD_compressBound(plain.size()), [&](char* bytes, std::size_t room) {
    const std::size_t size = ZSTD_compress2(zstd_.get(), bytes, room, plain.data(), plain.size());
    if (ZSTD_isError(size) != 0) Die(ZSTD_getErrorName(size));
    return size;
  });
  return packed_;
}

Decompressor::Decompressor() : zstd_(nullptr, ZSTD_freeDCtx) {}

bool Decompressor::Decompress(Codec codec, std::string_view packed, std::span<char> plain) {
  if (codec == v1::Frame::CODEC_LZ4) return ExpandLz4(packed, plain);
  if (!zstd_) zstd_.reset(ZSTD_createDCtx());
  return codec == v1::Frame::CODEC_ZSTD &&
         ZSTD_decompressDCtx(zstd_.get(), plain.data(), plain.size(), packed.data(), packed.size()) == plain.size();
}

}  // namespace oncelog::block
