#pragma once

#include <string>
#include <string_view>

#include "base/status.h"

namespace oncelog::front {

// Decompresses every member of a gzip file. OutOfRange if that takes more than `bytes_max`, which also bounds the
// work; InvalidArgument if it is damaged.
absl::StatusOr<std::string> Gunzip(std::string_view compressed, std::size_t bytes_max);

std::string Gzipped(std::string_view plain);

}  // namespace oncelog::front
