// Private to this library.
#pragma once

#include "base/descriptor.h"

namespace oncelog {

constexpr std::size_t kDiskBlockBytes = 4096;

constexpr std::uint64_t RoundDownToBlock(std::uint64_t bytes) { return bytes - (bytes % kDiskBlockBytes); }
constexpr std::uint64_t RoundUpToBlock(std::uint64_t bytes) { return RoundDownToBlock(bytes + kDiskBlockBytes - 1); }

// See FileSystem::CreateDirect. With no `recent_bytes` the file is only for reading; else it must be empty.
std::unique_ptr<File> MakeDirectFile(Descriptor descriptor, std::size_t recent_bytes);

}  // namespace oncelog
