#pragma once

namespace oncelog::config {

struct Monitor {};

}  // namespace oncelog::config
