#pragma once

#include <string_view>

namespace oncelog::rpc {

// Whether the value of an `authorization` header is `Bearer <token>`. The time it takes tells nothing of `token`.
bool IsBearerOf(std::string_view authorization, std::string_view token);

}  // namespace oncelog::rpc
